import type { Operation } from '../../shared/rest/types.js';
import { formatCount, formatTime } from '../../shared/text/format.js';
import type { Tone } from '../../shared/ui/notice.js';

export const isUnderWay = ({ status, outcome }: Operation) =>
  status === 'running' || !outcome || outcome.pending > 0;

export const rangeOf = ({ filter: { since = '', until = '' } }: Operation) =>
  `${formatTime(since)} to ${formatTime(until)}`;

/** How a recovery stands, by its own counts alone. */
export function verdictOn(recovery: Operation): { tone: Tone; title: string; note: string } {
  const { status, done, skipped, outcome } = recovery;
  if (status === 'running' || !outcome)
    return { tone: 'neutral', title: 'Recovering…', note: 'You can leave this page; the recovery goes on.' };

  const { delivered, pending, failed } = outcome;
  const elsewhere = done - delivered - pending - failed;
  const parts = [
    [pending, 'not arrived yet'],
    [failed, 'failed again'],
    [skipped, 'could not be sent, as when the endpoint is disabled'],
    [elsewhere, 'since sent again in another way, or no longer kept'],
  ] as const;
  const shortfalls = parts.flatMap(([count, what]) => (count > 0 ? `${formatCount(count)} ${what}.` : []));
  const note = [`${formatCount(delivered)} of ${formatCount(done + skipped)} arrived.`, ...shortfalls].join(
    ' ',
  );

  if (status === 'stopped')
    return {
      tone: 'warn',
      title: 'Recovery stopped',
      note: `${note} Recover the range again to send the rest.`,
    };
  if (pending > 0) return { tone: 'neutral', title: 'Recovering…', note };
  if (failed + skipped > 0) return { tone: 'bad', title: 'Recovery incomplete', note };
  if (elsewhere > 0) return { tone: 'neutral', title: 'Recovery ended', note };
  if (done === 0) return { tone: 'neutral', title: 'Recovery ended', note: 'It found nothing to send.' };
  return { tone: 'good', title: 'Recovery complete', note };
}
