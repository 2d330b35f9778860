import type { Attempt } from '../rest/types.js';
import { formatDuration } from '../text/format.js';
import { isSuccess } from '../text/status-codes.js';
import { Card } from '../ui/card.js';
import { Icon } from '../ui/icon.js';
import { Time } from '../ui/time.js';

export function Attempts({ attempts }: { attempts: Attempt[] }) {
  if (attempts.length === 0) return <Card title="Attempts" hint="No attempt has finished." />;
  return (
    <Card title="Attempts" hint="Newest first">
      <ol class="attempts">
        {attempts.toReversed().map(({ series, number, startedAt, durationMs, statusCode, error }) => (
          <li key={`${series}.${number}`}>
            <span class={`mark ${isSuccess(statusCode) ? 'good' : 'bad'}`}>
              <Icon name={isSuccess(statusCode) ? 'check' : 'cross'} />
            </span>
            <div>
              <strong>{statusCode ? `HTTP ${statusCode}` : error}</strong>
              <p class="muted">
                {series > 1 ? `Replay ${series - 1}, attempt` : 'Attempt'} {number} ·{' '}
                <Time value={startedAt} />
              </p>
            </div>
            {durationMs !== undefined && <span class="muted numeric">{formatDuration(durationMs)}</span>}
          </li>
        ))}
      </ol>
    </Card>
  );
}
