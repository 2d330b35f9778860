import type { Editor } from '../state/use-editor.js';
import { Button } from './controls.js';

/** Stands beside a form's Save button. Edits outlive their view, so the form says when it shows any. */
export function SaveState<Values extends object>({ editor }: { editor: Editor<Values> }) {
  const isWaiting = editor.isEdited && !editor.isBusy;
  return (
    <>
      {isWaiting && <Button onClick={editor.discard}>Discard changes</Button>}
      <span class="muted" role="status">
        {isWaiting ? 'Unsaved changes' : editor.isSaved && 'Saved'}
      </span>
    </>
  );
}
