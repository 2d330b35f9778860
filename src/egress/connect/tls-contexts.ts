import { readFileSync } from 'node:fs';
import { createSecureContext, type SecureContext } from 'node:tls';
import { LRUCache } from 'lru-cache';
import type { OwnCertificates } from '../../rules/network/own-certificates.js';

/** One endpoint's own certificates. No connection or TLS session is shared between two ids. */
export interface TlsIdentity extends OwnCertificates {
  /** Differs for every endpoint, and whenever its certificates change. */
  id: string;
}

/** The only way to add an authority that does not parse all of Node's own again, which takes tens of milliseconds. */
interface NativeContext {
  addCACert(pem: string): void;
}

/** A context that gets authorities of its own starts without these in Node 20. Node has warned if they cannot be read. */
function readExtraAuthorities(): string {
  try {
    return readFileSync(process.env.NODE_EXTRA_CA_CERTS ?? '', 'utf8');
  } catch {
    return '';
  }
}

export class TlsContexts {
  readonly usual: SecureContext;
  private readonly extraAuthorities = readExtraAuthorities();
  private readonly byIdentity = new LRUCache<string, SecureContext, TlsIdentity>({
    max: 2000,
    memoMethod: (_id, _stale, { context }) => this.create(context),
  });

  /** `ca` holds the certificates to trust instead of Node's authorities. */
  constructor(private readonly ca: string | undefined) {
    this.usual = createSecureContext({ ca });
  }

  of(identity: TlsIdentity | undefined): SecureContext {
    const hasOwn = identity?.clientCertificate ?? identity?.ca;
    return identity && hasOwn ? this.byIdentity.memo(identity.id, { context: identity }) : this.usual;
  }

  private create({ clientCertificate: cert, clientKey: key, ca }: TlsIdentity): SecureContext {
    // An own authority may be an intermediate one, whose root the customer has not given.
    const created = createSecureContext({ ca: this.ca, cert, key, allowPartialTrustChain: Boolean(ca) });
    // Node copies its shared store of authorities before it adds to it.
    if (ca) (created.context as NativeContext).addCACert(ca + this.extraAuthorities);
    return created;
  }
}
