// Tasks for the tests of the thread pool. Each input names what to do.
import { threadId } from 'node:worker_threads';
import { runSlice } from '../../dist/src/sandbox/thread-slice.js';

const actions = {
  thread: () => threadId,
  spin: () => /^(a+)+$/.test(`${'a'.repeat(60)}!`),
  // To the thread, waiting is the same as a machine that gives it no processor.
  wait: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150),
  // Many small objects, as the errors of a schema check are.
  hoard: (depth = 40) => (depth ? [actions.hoard(depth - 1), { depth }, actions.hoard(depth - 1)] : []),
  fail() {
    throw new Error('The task failed');
  },
};

export function limited({ inputs }) {
  return runSlice(
    inputs,
    (input) => actions[input](),
    () => 50,
  );
}

export function unlimited({ inputs }) {
  return inputs.map((input) => ({ output: actions[input]() }));
}
