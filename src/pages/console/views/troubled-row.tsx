import type { Webhook } from '../../shared/rest/types.js';
import { useSession } from '../../shared/state/session.js';
import { nameOf } from '../../shared/text/endpoint-name.js';
import { formatTime } from '../../shared/text/format.js';
import { Badge } from '../../shared/ui/badges.js';
import { Wrappable } from '../../shared/ui/wrappable.js';
import { EndpointPauseButton } from '../../shared/views/pause-button.js';
import type { TroubleState } from '../rest/types.js';
import { reasonNames } from '../text/actions.js';
import { OrgLink, orgPath } from '../ui/org-link.js';

export const stateNames: Record<TroubleState, string> = {
  failing: 'Failing',
  backlogged: 'Backlogged',
  disabled: 'Disabled',
  paused: 'Paused',
};

const tones = { failing: 'warn', backlogged: 'warn', disabled: 'bad', paused: 'neutral' } as const;

/** Why an endpoint is in the list of those in any state. */
export function stateOf({ disabledReason, failingSince, pausedAt }: Webhook): TroubleState {
  if (disabledReason) return 'disabled';
  if (failingSince) return 'failing';
  return pausedAt ? 'paused' : 'backlogged';
}

function pauseOf({ pausedBy, pausedByAdmin, pausedUntil }: Webhook): string | undefined {
  if (!pausedBy) return undefined;
  const own = pausedByAdmin ? 'by the operator' : 'by the customer';
  const how = { webhook: own, org: 'with its org', sending: 'with all sending' }[pausedBy];
  return `Paused ${how}${pausedUntil ? ` until ${formatTime(pausedUntil)}` : ''}`;
}

function troublesOf(webhook: Webhook, state: TroubleState): string[] {
  const { disabledReason, disabledAt, failingSince } = webhook;
  return [
    disabledReason
      ? reasonNames[disabledReason] + (disabledAt ? `, ${formatTime(disabledAt)}` : '')
      : failingSince && `Failing since ${formatTime(failingSince)}`,
    state === 'backlogged' && 'A delivery is over a minute overdue',
    pauseOf(webhook),
  ].filter((trouble) => typeof trouble === 'string');
}

export function TroubledRow({ webhook, state }: { webhook: Webhook; state: TroubleState }) {
  const { route } = useSession();
  const { id, orgId, orgName, lastError } = webhook;
  return (
    <li class="spread">
      <div class="entry">
        <div class="titled">
          <a class="quiet-link clamped" href={route.href(orgPath(orgId, `endpoints/${id}`))}>
            <Wrappable text={nameOf(webhook)} />
          </a>
          <Badge tone={webhook.disabledReason === 'manual' ? 'neutral' : tones[state]}>
            {stateNames[state]}
          </Badge>
        </div>
        <p class="muted">
          <OrgLink id={orgId} name={orgName} /> · {troublesOf(webhook, state).join(' · ')}
        </p>
        {lastError && <p class="muted clamped">{lastError}</p>}
      </div>
      <EndpointPauseButton webhook={webhook} />
    </li>
  );
}
