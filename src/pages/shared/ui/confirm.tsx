import type { ComponentChildren } from 'preact';
import { useContext } from 'preact/hooks';
import { useAction } from '../state/use-action.js';
import { Button } from './controls.js';
import { DialogTitleContext } from './dialog.js';
import { Form } from './form.js';
import { Failure } from './notice.js';

interface Props {
  /** The button that goes ahead. */
  label: string;
  /** The button that does not, where “Cancel” would be ambiguous. */
  dismiss?: string;
  kind: 'primary' | 'danger';
  /** What to say if the server refuses. */
  failure: string;
  /** What the page calls the change if the dialog closes before the answer. By default it is the dialog's title. */
  name?: string;
  perform: () => Promise<unknown>;
  close: () => void;
  children: ComponentChildren;
}

/** The content of a dialog that asks before a change, and closes once it is made. */
export function Confirm({ label, dismiss = 'Cancel', kind, failure, name, perform, close, children }: Props) {
  const title = useContext(DialogTitleContext);
  const action = useAction(() => perform().then(close), name ?? title.replace(/\?$/, ''));
  return (
    <Form error={action.error} onSubmit={action.run}>
      {children}
      <Failure title={failure} error={action.error} />
      <div class="actions end">
        <Button onClick={close}>{dismiss}</Button>
        <Button kind={kind} isBusy={action.isBusy}>
          {label}
        </Button>
      </div>
    </Form>
  );
}
