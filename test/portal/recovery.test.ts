import { expect, test } from '@jest/globals';
import { verdictOn } from '../../src/pages/portal/text/recovery.js';

test.each([
  [{ done: 700 }, { delivered: 700 }, 'Recovery complete: 700 of 700 arrived.'],
  [{ done: 5 }, { failed: 5 }, 'Recovery incomplete: 0 of 5 arrived. 5 failed again.'],
  [{ done: 1, skipped: 4 }, { delivered: 1 }, 'Recovery incomplete: 1 of 5 arrived. 4 could not be sent'],
  [{ done: 5 }, { delivered: 4, pending: 1 }, 'Recovering…: 4 of 5 arrived. 1 not arrived yet.'],
  [{ done: 5 }, { delivered: 2 }, 'Recovery ended: 2 of 5 arrived. 3 since sent again'],
  [{ done: 0 }, {}, 'Recovery ended: It found nothing to send.'],
  [{ done: 2, status: 'stopped' }, { delivered: 2 }, 'Recovery stopped'],
  [{ done: 2, status: 'running' }, { delivered: 2 }, 'Recovering…'],
  [{ done: 2 }, undefined, 'Recovering…'],
])('a recovery with %j and the outcome %j reads %j', (counts, outcome, words) => {
  const { title, note } = verdictOn({
    status: 'completed',
    skipped: 0,
    ...counts,
    outcome: outcome && { delivered: 0, pending: 0, failed: 0, ...outcome },
  });
  expect(`${title}: ${note}`).toContain(words);
});
