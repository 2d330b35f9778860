import { useState } from 'preact/hooks';
import type { Webhook } from '../../portal/rest/types.js';
import { useSession } from '../../portal/state/session.js';
import { nameOf } from '../../portal/text/endpoint-name.js';
import { Field } from '../../portal/ui/controls.js';
import { DialogButton } from '../../portal/ui/dialog.js';
import { type PauseSwitch, useOperatorClient } from '../rest/client.js';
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

export function EndpointPauseButton({ webhook }: { webhook: Webhook }) {
  const calls = useOperatorClient().endpointSwitch(webhook);
  const { status, pausedBy } = webhook;
  // A wider pause hides whether the endpoint has one of its own, so neither button would show any effect.
  const isSwitchable = pausedBy ? pausedBy === 'webhook' : status === 'active';
  return (
    isSwitchable && (
      <PauseButton what="endpoint" whose={nameOf(webhook)} isPaused={Boolean(pausedBy)} calls={calls} />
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
