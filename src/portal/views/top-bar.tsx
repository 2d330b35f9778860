import { useSession } from '../state/session.js';
import { Badge } from '../ui/badges.js';
import { Icon } from '../ui/icon.js';
import { Time } from '../ui/time.js';

export function TopBar() {
  const { caller, canManage, route } = useSession();
  const isEvents = route.path[0] === 'events';
  return (
    <header class="top-bar">
      <div class="top-bar-content">
        <div class="brand">
          <span class="logo">
            <Icon name="send" />
          </span>
          <strong>Webhooks</strong>
          <span class="org">{caller.org?.name}</span>
          {!canManage && <Badge tone="neutral">Read-only</Badge>}
        </div>
        <nav class="tabs" aria-label="Main">
          <a href={route.href('endpoints')} aria-current={!isEvents}>
            Endpoints
          </a>
          <a href={route.href('events')} aria-current={isEvents}>
            Events
          </a>
        </nav>
        {caller.expiresAt && (
          <span class="expiry">
            Link expires <Time value={caller.expiresAt} precision="minute" />
          </span>
        )}
      </div>
    </header>
  );
}
