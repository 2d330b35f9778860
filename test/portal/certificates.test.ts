import { X509Certificate } from 'node:crypto';
import { rootCertificates } from 'node:tls';
import { expect, test } from '@jest/globals';
import { certificatesIn } from '../../src/pages/portal/text/certificates.js';

test("the name and expiry of each of Node's authorities are read as OpenSSL reads them", () => {
  const expected = rootCertificates.map((pem) => {
    const { subject, valid_to: validTo } = new X509Certificate(pem).toLegacyObject();
    return { name: subject.CN ?? expect.any(String), expiresAt: new Date(validTo).toISOString() };
  });
  expect(expected.length).toBeGreaterThan(50);
  expect(certificatesIn(rootCertificates.join('\n'))).toEqual(expected);
});

test('a broken certificate is left out', () => {
  const wrap = (body: string) => `-----BEGIN CERTIFICATE-----\n${body}\n-----END CERTIFICATE-----`;
  const bodies = ['not base64!', 'MIIB', btoa('\x30\xff'.repeat(200))];
  expect(certificatesIn([...bodies.map(wrap), rootCertificates[0]].join('\n'))).toHaveLength(1);
});
