import type { ComponentChildren } from 'preact';
import { useAction } from '../../portal/state/use-action.js';
import { Button } from '../../portal/ui/controls.js';
import { Form } from '../../portal/ui/form.js';
import { Failure } from '../../portal/ui/notice.js';

interface Props {
  /** The button that goes ahead. */
  label: string;
  kind: 'primary' | 'danger';
  /** What to say if the server refuses. */
  failure: string;
  perform: () => Promise<unknown>;
  close: () => void;
  children: ComponentChildren;
}

/** The content of a dialog that asks before a change, and closes once it is made. */
export function Confirm({ label, kind, failure, perform, close, children }: Props) {
  const action = useAction(() => perform().then(close));
  return (
    <Form error={action.error} onSubmit={action.run}>
      {children}
      <Failure title={failure} error={action.error} />
      <div class="actions end">
        {/* Not "Cancel", which is one of the things that are confirmed here. */}
        <Button onClick={close}>Go back</Button>
        <Button kind={kind} isBusy={action.isBusy}>
          {label}
        </Button>
      </div>
    </Form>
  );
}
