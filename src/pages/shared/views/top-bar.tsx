import type { ComponentChildren } from 'preact';
import { useSession } from '../state/session.js';
import { Badge } from '../ui/badges.js';
import { Icon } from '../ui/icon.js';
import { Time } from '../ui/time.js';

interface Props {
  title: string;
  /** Whose page it is. */
  subtitle?: string;
  children: ComponentChildren;
}

export function TopBar({ title, subtitle, children }: Props) {
  const { caller, can } = useSession();
  const limit = can.seeData ? !can.steer && 'Read-only' : can.steer ? 'Data hidden' : 'Read-only, no data';
  return (
    <header class="top-bar">
      <div class="top-bar-content">
        <div class="brand">
          <span class="logo">
            <Icon name="send" />
          </span>
          <strong>{title}</strong>
          {subtitle && <span class="org">{subtitle}</span>}
          {limit && <Badge tone="neutral">{limit}</Badge>}
        </div>
        {children}
        {caller.expiresAt && (
          <span class="expiry">
            Link expires <Time value={caller.expiresAt} precision="minute" />
          </span>
        )}
      </div>
    </header>
  );
}
