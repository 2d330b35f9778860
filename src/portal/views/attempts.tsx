import type { Delivery } from '../rest/types.js';
import { answerOf, hasSucceeded } from '../text/delivery-progress.js';
import { formatDuration } from '../text/format.js';
import { Card } from '../ui/card.js';
import { Icon } from '../ui/icon.js';
import { Time } from '../ui/time.js';

export function Attempts({ delivery, successCodes = [] }: { delivery: Delivery; successCodes?: number[] }) {
  if (delivery.attempts.length === 0) return <Card title="Attempts" hint="No attempt has finished." />;
  return (
    <Card title="Attempts" hint="Newest first">
      <ol class="attempts">
        {delivery.attempts.toReversed().map((attempt) => {
          const { series, number, startedAt, durationMs } = attempt;
          const isGood = hasSucceeded(attempt, delivery, successCodes);
          return (
            <li key={`${series}.${number}`}>
              <span
                class={`mark ${isGood ? 'good' : 'bad'}`}
                role="img"
                aria-label={isGood ? 'Succeeded' : 'Failed'}
              >
                <Icon name={isGood ? 'check' : 'cross'} />
              </span>
              <div>
                <strong>{answerOf(attempt)}</strong>
                <p class="muted">
                  {series > 1 ? `Replay ${series - 1}, attempt` : 'Attempt'} {number} ·{' '}
                  <Time value={startedAt} />
                </p>
              </div>
              {durationMs !== undefined && <span class="muted numeric">{formatDuration(durationMs)}</span>}
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
