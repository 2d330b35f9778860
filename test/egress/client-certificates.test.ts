import { expect, test } from '@jest/globals';
import { createCertificate, createClientCertificate } from '../support/certificates.js';
import { delivered, senderTo, startRawReceiver, startReceiver } from './harness.js';

const certificate = await createCertificate(['127.0.0.1']);

async function sendTo(tlsOptions, bytes = 2) {
  const receiver = await startReceiver({ tls: { ...certificate, ...tlsOptions } });
  return senderTo(receiver, { ca: certificate.cert }).send('/', { body: Buffer.alloc(bytes) });
}

test.each([
  ['TLSv1.3', 2, 'The server requires a TLS client certificate'],
  ['TLSv1.3', 8_000_000, 'The server requires a TLS client certificate'],
  [
    'TLSv1.2',
    2,
    'The server refused the last step of the TLS handshake, so it probably requires a client certificate',
  ],
])(
  'a %s server that demands a certificate for %d bytes is named as such',
  async (maxVersion, bytes, error) => {
    expect(await sendTo({ maxVersion, requestCert: true }, bytes)).toEqual({ kind: 'unreachable', error });
  },
);

test('so is one that calls the missing certificate bad', async () => {
  const badCertificateAlert = Buffer.from([21, 3, 3, 0, 2, 2, 42]);
  const { port } = await startRawReceiver((socket) => socket.end(badCertificateAlert));
  expect(await senderTo({ origin: `https://127.0.0.1:${port}` }).send()).toEqual({
    kind: 'unreachable',
    error: 'The server requires a TLS client certificate',
  });
});

test.each(['TLSv1.2', 'TLSv1.3'])('a %s server that only asks for one is sent to', async (maxVersion) => {
  expect(await sendTo({ maxVersion, requestCert: true, rejectUnauthorized: false })).toEqual(delivered);
});

test('the same alert for want of a common cipher blames no certificate', async () => {
  const { error } = await sendTo({ maxVersion: 'TLSv1.2', ciphers: 'ECDHE-RSA-AES128-GCM-SHA256' });
  expect(error).toMatch(/^The TLS handshake failed \(.*HANDSHAKE_FAILURE\)$/);
});

test('a certificate that the server refuses is not called a missing one', async () => {
  const { cert: clientCertificate, key: clientKey } = await createClientCertificate('stranger');
  const unknownAuthorityAlert = Buffer.from([21, 3, 3, 0, 2, 2, 48]);
  const { port } = await startRawReceiver((socket) => socket.end(unknownAuthorityAlert));
  const identity = { id: 'stranger', clientCertificate, clientKey };
  const { error } = await senderTo({ origin: `https://127.0.0.1:${port}` }).send('/', { identity });
  expect(error).toMatch(/^The server refused the TLS client certificate \(.*UNKNOWN_CA\)$/);
});
