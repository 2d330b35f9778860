import { createHash } from 'node:crypto';
import type { Uses } from '../context.js';
import type { Credentials, Endpoint } from '../store/endpoints/endpoint-row.js';

export interface Opened {
  credentials: Credentials;
  /**
   * Tokens, roles, connections and TLS sessions are kept under this. It is empty for an endpoint with no `auth`, `tls`
   * or `destination`.
   */
  identityId: string;
}

/** All the sends that go by one snapshot of an endpoint share one decryption. */
export class OpenedCredentials {
  private readonly bySnapshot = new WeakMap<Endpoint, Opened>();

  constructor(private readonly context: Uses<'store'>) {}

  of(endpoint: Endpoint): Opened {
    const known = this.bySnapshot.get(endpoint);
    if (known) return known;
    const credentials = this.context.store.endpoints.credentialsOf(endpoint);
    const { auth, tls, destination } = credentials;
    const identityId =
      (auth ?? tls ?? destination)
        ? createHash('sha256')
            .update(JSON.stringify([endpoint._id, auth, tls, destination]))
            .digest('base64')
        : '';
    const opened = { credentials, identityId };
    this.bySnapshot.set(endpoint, opened);
    return opened;
  }

  /** A sentence for the operator, if the endpoint's credentials do not open. */
  faultAt(endpoint: Endpoint): string | undefined {
    try {
      this.of(endpoint);
      return undefined;
    } catch {
      const key = `the encryption key with id ${endpoint.credentials.keyId}`;
      return `Secrets cannot be decrypted with ${key}. Check HOOKLINE_ENCRYPTION_KEY and HOOKLINE_OTHER_ENCRYPTION_KEYS`;
    }
  }
}
