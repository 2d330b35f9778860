import { expect, test } from '@jest/globals';
import { senderTo, startReceiver, until } from './harness.js';

test('reuses a connection, and closes it once it is idle', async () => {
  const receiver = await startReceiver({ answer: (response) => response.end('thanks') });
  const { send } = senderTo(receiver, { idleTimeoutMs: 600_000 });
  for (let i = 0; i < 20; i++) expect(await send()).toEqual({ statusCode: 200 });
  expect(receiver.sockets).toHaveLength(1);
  await until(() => receiver.openSockets() === 0);
  expect(await send()).toEqual({ statusCode: 200 });
});

test('endpoints that hang delay no other on the same host', async () => {
  const receiver = await startReceiver({ answer: (response, { url }) => url === '/hang' || response.end() });
  const { send } = senderTo(receiver);
  let ended = 0;
  for (let i = 0; i < 150; i++) void send('/hang').then(() => ended++);
  await until(() => receiver.requests.length === 150);
  expect(await send()).toEqual({ statusCode: 200 });
  expect(ended).toBe(0);
});

test.each(['destroy', 'resetAndDestroy'])(
  'takes a new connection when the kept one met %s before the request left',
  async (close) => {
    const receiver = await startReceiver();
    const { send } = senderTo(receiver);
    for (let i = 0; i < 10; i++) {
      expect(await send()).toEqual({ statusCode: 200 });
      await new Promise(setImmediate);
      receiver.sockets.at(-1)[close]();
    }
    expect(receiver.requests).toHaveLength(10);
  },
);

test('never resends a request that the receiver may have read', async () => {
  const receiver = await startReceiver({
    answer: (response, { url }) => (url === '/drop' ? response.destroy() : response.end()),
  });
  const { send } = senderTo(receiver);
  await send();
  expect(await send('/drop')).toEqual({ error: 'The connection was closed before an answer came' });
  expect(receiver.requests.map(({ url }) => url)).toEqual(['/', '/drop']);
});

test('close lets a send finish, closes its connection and refuses more', async () => {
  const held = [];
  const receiver = await startReceiver({ answer: (response) => held.push(response) });
  const { send, close } = senderTo(receiver);
  const outcome = send();
  await until(() => held.length === 1);
  const closing = close();
  held[0].end();
  await closing;
  expect(await outcome).toEqual({ statusCode: 200 });
  expect(await send()).toEqual({ error: 'The sender has shut down' });
  await until(() => receiver.openSockets() === 0);
});
