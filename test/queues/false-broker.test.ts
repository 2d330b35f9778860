// A customer's "broker" may be any program. Whatever it sends fails that attempt, and harms nothing else.
import { createServer } from 'node:net';
import { afterAll, expect, test } from '@jest/globals';
import { useHookline } from '../support/harness.js';
import { listenOnLoopback } from '../support/ports.js';

const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');

function frame(type: number, channel: number, payload: Buffer) {
  const head = Buffer.from([type, 0, channel, 0, 0, 0, 0]);
  head.writeUInt32BE(payload.length, 3);
  return Buffer.concat([head, payload, hex('ce')]);
}

const method = (channel: number, payload: string) => frame(1, channel, hex(payload));

/** What a broker answers, by the ids of the client's method. */
const USUAL = {
  '414d5150': method(0, '000a000a 0009 00000000 00000005 504c41494e 00000000'),
  '000a000b': method(0, '000a001e 0000 00020000 0000'),
  '000a0028': method(0, '000a0029 00'),
  '0014000a': method(1, '0014000b 00000000'),
  '0055000a': method(1, '0055000b'),
  '003c0028': method(1, '003c0050 0000000000000001 00'),
};
const [HELLO, , OPEN, , , PUBLISH] = Object.keys(USUAL);

let answers = USUAL;
const server = createServer((socket) => {
  const pending = Object.entries(answers);
  socket.on('error', () => undefined);
  socket.on('data', (chunk) => {
    if (pending[0] && chunk.includes(hex(pending[0][0]))) socket.write(pending.shift()[1]);
  });
});
const port = await listenOnLoopback(server);
afterAll(() => void server.close());

const url = `amqp://127.0.0.1:${port}`;
const hookline = useHookline({ allow: [url], env: { HOOKLINE_DESTINATION_KINDS: 'rabbitmq' } });

const endlessReturn = Buffer.concat([
  method(1, '003c0032 0138 00 00 00'),
  frame(2, 1, hex('003c 0000 0000010000000000 0000')),
  ...Array.from({ length: 10 }, () => frame(3, 1, Buffer.alloc(100_000))),
]);

test.each([
  ['what a broker does', {}, undefined],
  [
    'HTTP',
    { [HELLO]: Buffer.from('HTTP/1.1 400 Bad Request\r\n\r\n') },
    'The server does not speak AMQP 0-9-1',
  ],
  ['nothing', { [HELLO]: hex('') }, 'The broker did not finish the login within 1s'],
  [
    'rubbish behind its welcome',
    { [OPEN]: Buffer.concat([USUAL[OPEN], hex('01 0000 00000001 ff 00')]) },
    'The server does not speak AMQP 0-9-1',
  ],
  ['no confirmation', { [PUBLISH]: hex('') }, 'The broker did not confirm the message within 1s'],
  [
    'the confirmation of a far number',
    { [PUBLISH]: method(1, '003c0050 00000000fffffff0 00') },
    'The broker confirmed a message that it was not sent',
  ],
  ['a message without end', { [PUBLISH]: endlessReturn }, 'The server sent more than a broker would'],
])('a server that answers %s', async (_, unusual, error) => {
  answers = { ...USUAL, ...unusual };
  const org = await hookline.newOrg();
  const destination = { rabbitmq: { url, username: 'u', password: 'p', exchange: 'e' } };
  const { id } = await org.register({}, { destination, timeoutSeconds: 1 });
  expect((await org.ok('POST', `/v1/webhooks/${id}/test`)).error).toBe(error);
});
