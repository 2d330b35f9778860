import { isSuccess } from '../../../../rules/network/http-result.js';
import type { Delivery, Webhook } from '../../../shared/rest/types.js';
import { formatDuration } from '../../../shared/text/format.js';
import { inPlainWords } from '../../../shared/text/refusals.js';
import { Card } from '../../../shared/ui/card.js';
import { Icon } from '../../../shared/ui/icon.js';
import { Time } from '../../../shared/ui/time.js';
import { answerOf, hasSucceeded } from '../../text/delivery-progress.js';
import { Answer, KeepAnswers } from './answer.js';

export function Attempts({ delivery, webhook }: { delivery: Delivery; webhook?: Webhook }) {
  if (delivery.attempts.length === 0) return <Card title="Attempts" hint="No attempt has finished." />;
  const attempts = delivery.attempts.toReversed();
  const latestAnswered = attempts.find(({ responseBody }) => responseBody !== undefined);
  const wasRefused =
    delivery.status !== 'delivered' &&
    attempts.some(({ statusCode }) => statusCode && !isSuccess(statusCode));
  return (
    <Card title="Attempts" hint="Newest first">
      {webhook && wasRefused && !latestAnswered && <KeepAnswers webhook={webhook} />}
      <ol class="attempts">
        {attempts.map((attempt) => {
          const { series, number, startedAt, durationMs, responseBody, statusCode, error, batchId } = attempt;
          const isGood = hasSucceeded(attempt, delivery, webhook?.successCodes ?? []);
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
                <strong>{answerOf(attempt, webhook)}</strong>
                <p class="muted">
                  {series > 1 ? `Replay ${series - 1}, attempt` : 'Attempt'} {number} ·{' '}
                  <Time value={startedAt} />
                </p>
                {statusCode && error && <p>{inPlainWords(error)}</p>}
                {batchId && (
                  <p class="muted">
                    In the batch <code>{batchId}</code>
                  </p>
                )}
              </div>
              {durationMs !== undefined && <span class="muted numeric">{formatDuration(durationMs)}</span>}
              {responseBody !== undefined && (
                <Answer body={responseBody} isOpen={attempt === latestAnswered} />
              )}
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
