import { isIP } from 'node:net';
import { generate } from 'selfsigned';

/** PEM text, under the names that `tls.createServer` takes. */
export interface Certificate {
  key: string;
  cert: string;
}

const dayMs = 86_400_000;

type Extensions = NonNullable<Parameters<typeof generate>[1]>['extensions'];

async function create(name: string, extensions: Extensions, issuer?: Certificate, expired = false) {
  const pems = await generate([{ name: 'commonName', value: name }], {
    keyType: 'ec',
    algorithm: 'sha256',
    notBeforeDate: new Date(Date.now() - 2 * dayMs),
    notAfterDate: new Date(Date.now() + (expired ? -dayMs : dayMs)),
    extensions,
    ca: issuer,
  });
  return { key: pems.private, cert: pems.cert };
}

/** A root authority, or an intermediate one when it has an issuer. */
export function createAuthority(name = 'Test root', issuer?: Certificate): Promise<Certificate> {
  const extensions: Extensions = [
    { name: 'basicConstraints', cA: true, critical: true },
    { name: 'keyUsage', keyCertSign: true, critical: true },
  ];
  return create(name, extensions, issuer);
}

/** A server certificate for names and addresses; self-signed when it has no issuer. */
export function createCertificate(
  hosts: string[],
  { issuer, expired }: { issuer?: Certificate; expired?: boolean } = {},
): Promise<Certificate> {
  const altNames = hosts.map((host) =>
    isIP(host) ? { type: 7 as const, ip: host } : { type: 2 as const, value: host },
  );
  return create('Test server', [{ name: 'subjectAltName', altNames }], issuer, expired);
}

/** A certificate for a client to present; self-signed when it has no issuer. */
export function createClientCertificate(
  name: string,
  { issuer, expired }: { issuer?: Certificate; expired?: boolean } = {},
) {
  return create(name, [{ name: 'extKeyUsage', clientAuth: true }], issuer, expired);
}
