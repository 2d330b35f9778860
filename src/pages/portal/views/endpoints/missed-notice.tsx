import type { Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { Notice } from '../../../shared/ui/notice.js';
import { Time } from '../../../shared/ui/time.js';

/** Offers a recovery, for as long as the server says that an active endpoint has missed something. */
export function MissedNotice({ webhook: { id, status, missedSince } }: { webhook: Webhook }) {
  const { can, route } = useSession();
  if (!missedSince || status !== 'active') return null;
  return (
    <Notice
      tone="warn"
      title="This endpoint may have missed events"
      action={
        can.steer && (
          <a class="button" href={route.href(`endpoints/${id}/recover`)}>
            Recover missed events
          </a>
        )
      }
    >
      Since <Time value={missedSince} precision="minute" /> it has had failed deliveries or been disabled.
      What it missed is sent only if you recover it.
    </Notice>
  );
}
