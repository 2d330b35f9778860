import { useState } from 'preact/hooks';
import type { Delivery } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useResource } from '../../../shared/state/use-resource.js';
import { Confirm } from '../../../shared/ui/confirm.js';
import { DialogButton } from '../../../shared/ui/dialog.js';
import { Loaded } from '../../../shared/ui/states.js';
import { lastErrorOf } from '../../text/delivery-progress.js';

export function SkipButton({ label, deliveryId }: { label: string; deliveryId: string }) {
  return (
    useSession().can.steer && (
      <DialogButton label={label} title="Skip this delivery?">
        {(close) => <SkipDialog deliveryId={deliveryId} close={close} />}
      </DialogButton>
    )
  );
}

function SkipDialog({ deliveryId, close }: { deliveryId: string; close: () => void }) {
  const { client } = useSession();
  // The page refreshes behind the dialog, and another delivery may be in the way by then.
  const [id] = useState(deliveryId);
  const resource = useResource(() => client.getDelivery(id), [id]);
  const skip = () => client.skipDelivery(id);
  return (
    <Confirm label="Skip delivery" kind="danger" failure="It was not skipped" perform={skip} close={close}>
      <Loaded resource={resource}>
        {(delivery) => (
          <p class="inset">
            {delivery.eventType} <code class="muted">{delivery.eventId}</code> {lastErrorOf(delivery)}
          </p>
        )}
      </Loaded>
      <p class="muted">
        It ends as failed, and those behind it go ahead. A recovery leaves it out, but you can replay it.
      </p>
    </Confirm>
  );
}

/** Leads to the delivery that holds this one back, and offers to skip that. */
export function InTheWay({ delivery: { waitingFor } }: { delivery: Delivery }) {
  const { route } = useSession();
  const id = waitingFor?.deliveryId;
  if (!id) return null;
  return (
    <div class="actions">
      <a class="button" href={route.href(`deliveries/${id}`)}>
        View the one in the way
      </a>
      <SkipButton label="Skip the one in the way" deliveryId={id} />
    </div>
  );
}
