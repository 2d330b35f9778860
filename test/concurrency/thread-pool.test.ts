import { fileURLToPath } from 'node:url';
import { afterEach, expect, test } from '@jest/globals';
import { ThreadOrder } from '../../src/sandbox/thread-order.js';
import { ThreadPool } from '../../src/sandbox/thread-pool.js';
import { until } from '../support/until.js';

const filename = fileURLToPath(new URL('thread-tasks.js', import.meta.url));
const limited = { filename, name: 'limited' };
const unlimited = { filename, name: 'unlimited' };
const answered = { output: expect.any(Number) };

let pool: ThreadPool;
function startPool(limits = {}) {
  const rethrow = (error) => {
    throw error;
  };
  pool = new ThreadPool(rethrow, { threads: 1, ...limits });
}
const runAll = (task, inputs) => Promise.all(inputs.map((input) => pool.run('a', task, input)));
afterEach(() => pool.close());

test('an input that runs out of time fails alone, and its thread lives on', async () => {
  startPool();
  const [before, ...rest] = await runAll(limited, ['thread', 'spin', 'thread']);
  expect([before, ...rest]).toEqual([answered, { failure: 'time' }, before]);
});

test('time without the processor does not count', async () => {
  startPool();
  expect(await pool.run('a', limited, 'wait')).toEqual({ output: 'timed-out' });
});

test('an input that runs out of memory fails alone', async () => {
  // Node 24 aborts the process if the limit is below the semi-space that `npm test` sets.
  startPool({ memoryMb: 64 });
  expect(await runAll(unlimited, ['thread', 'hoard', 'thread'])).toEqual([
    answered,
    { failure: 'memory' },
    answered,
  ]);
});

test('a thread that never answers is replaced', async () => {
  startPool({ stuckMs: 300 });
  expect(await pool.run('a', unlimited, 'spin')).toEqual({ failure: 'skipped' });
  // On a busy machine even starting a thread may take longer than this pool allows.
  await until(async () => 'output' in (await pool.run('a', unlimited, 'thread')));
});

test('a task that throws rejects', async () => {
  startPool();
  await expect(pool.run('a', limited, 'fail')).rejects.toThrow('The task failed');
});

test('a free thread goes to a newcomer before those whose turns are long', async () => {
  startPool();
  const order = [];
  const run = (owner, input) => pool.run(owner, limited, input).then(() => order.push(owner));
  const slow = ['a', 'a', 'b', 'b'].map((owner) => run(owner, 'spin'));
  await Promise.all([slow[0], slow[2]]);
  await Promise.all([run('newcomer', 'thread'), ...slow]);
  expect(order.slice(0, 3).toSorted()).toEqual(['a', 'b', 'newcomer']);
});

test('light work goes before a crowd of heavy work, tried or not, and does not starve it', () => {
  const order = new ThreadOrder();
  const waiting = Array.from({ length: 50 }, (_, n) => ({ key: `heavy ${n}` }));
  function takeTurn() {
    const work = order.next(waiting);
    waiting.splice(waiting.indexOf(work), 1);
    order.noteSlice(work.key, work.key === 'light' ? 4 : 120);
    if (work.key !== 'light') waiting.push(work);
    return work.key;
  }
  const turnWithLight = () => {
    if (!waiting.some(({ key }) => key === 'light')) waiting.push({ key: 'light' });
    return takeTurn();
  };
  for (let round = 0; round < 20; round++) {
    // The second thread takes the other of these turns.
    expect([turnWithLight(), takeTurn()]).toContain('light');
    if (round === 10) order.noteSlice('light', 5000);
    for (let turn = 0; turn < 30; turn++) takeTurn();
  }
  expect(new Set(Array.from({ length: 2000 }, turnWithLight)).size).toBe(51);
});

test('an owner holds one thread however much it asks for, and closing skips what is left', async () => {
  startPool({ threads: 2 });
  const endless = Promise.all([1, 2, 3].map(() => pool.run('a', { ...unlimited }, 'spin')));
  expect(await pool.run('b', unlimited, 'thread')).toEqual(answered);
  await pool.close();
  expect(await endless).toEqual(Array(3).fill({ failure: 'skipped' }));
});
