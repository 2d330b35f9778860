import { FaultWatch } from '../../egress/local-faults/fault-watch.js';
import { SECOND } from '../../rules/time.js';
import type { Keys } from './call.js';

const NO_IDENTITY =
  'Hookline has no AWS identity with which to assume roles. Give the workers one, as through AWS_ACCESS_KEY_ID or a service account';

/** Hookline's own AWS identity, wherever AWS's SDK would find it. Nothing but a call to assume a role is signed with it. */
export class OwnIdentity {
  private provider: Promise<() => Promise<Keys>> | undefined;
  private readonly watch = new FaultWatch(
    async () => ((await this.find()) ? undefined : NO_IDENTITY),
    10 * SECOND,
  );

  /** A sentence for the operator, for as long as there is no identity. */
  get fault(): string | undefined {
    return this.watch.fault;
  }

  async keys(): Promise<Keys | undefined> {
    const keys = await this.find();
    if (!keys) this.watch.declare(NO_IDENTITY);
    return keys;
  }

  stop(): void {
    this.watch.stop();
  }

  private async find(): Promise<Keys | undefined> {
    // The SDK is pinned to a version that runs on Node 20, and its warning about later ones would break up the log's JSON.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
    this.provider ??= import('@aws-sdk/credential-provider-node').then(({ defaultProvider }) =>
      defaultProvider(),
    );
    return (await this.provider)().catch(() => undefined);
  }
}
