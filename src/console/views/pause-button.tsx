import { useState } from 'preact/hooks';
import { useSession } from '../../portal/state/session.js';
import { Field } from '../../portal/ui/controls.js';
import { DialogButton } from '../../portal/ui/dialog.js';
import type { PauseSwitch } from '../rest/client.js';
import { Confirm } from '../ui/confirm.js';

interface Props {
  /** Follows "Pause" or "Resume" on the button. */
  what: string;
  /** Whose deliveries it holds. */
  whose: string;
  isPaused: boolean;
  calls: PauseSwitch;
}

export function PauseButton(props: Props) {
  const { can } = useSession();
  const label = `${props.isPaused ? 'Resume' : 'Pause'} ${props.what}`;
  return (
    can.steer && (
      <DialogButton label={label} title={`${label}?`}>
        {(close) => <PauseDialog {...props} close={close} />}
      </DialogButton>
    )
  );
}

function PauseDialog({ whose, isPaused, calls, close }: Props & { close: () => void }) {
  // The page refreshes behind the dialog, whose button must not turn into its opposite.
  const [resumes] = useState(isPaused);
  const [until, setUntil] = useState('');
  if (resumes) {
    return (
      <Confirm
        label="Resume"
        kind="primary"
        failure="It was not resumed"
        perform={calls.resume}
        close={close}
      >
        <p>
          The waiting deliveries of <bdi>{whose}</bdi> are sent now, unless another pause holds them.
        </p>
      </Confirm>
    );
  }
  const pause = () => calls.pause(until || undefined);
  return (
    <Confirm label="Pause" kind="primary" failure="It was not paused" perform={pause} close={close}>
      <p>
        The deliveries of <bdi>{whose}</bdi> wait, and spend no attempt. Events are still accepted. Customers
        cannot lift this pause.
      </p>
      <Field
        label="Until (optional)"
        type="datetime-local"
        hint="Without a time, it lasts until you resume."
        value={until}
        onChange={setUntil}
      />
    </Confirm>
  );
}
