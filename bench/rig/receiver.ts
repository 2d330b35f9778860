import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createAuthority, createCertificate } from '../../test/support/certificates.js';
import type { Target } from '../load/events.js';
import type { Behaviour, StartReceiver } from '../programs/receiver.js';
import type { Bench } from './bench.js';
import { startProgram } from './program.js';
import { newId } from './rows.js';

export interface TargetOptions {
  behaviour?: Behaviour;
  perOrg?: number;
}

/** An HTTPS receiver in its own process, and a way to name endpoints on it. */
export async function startReceiver({ scope, folder }: Bench) {
  const issuer = await createAuthority();
  const authorityFile = join(await mkdtemp(join(folder, 'receiver-')), 'authority.pem');
  await writeFile(authorityFile, issuer.cert);
  const program = await startProgram<StartReceiver>(
    scope,
    'receiver',
    await createCertificate(['127.0.0.1'], { issuer }),
  );
  const origin = await program.origin();

  /** Each listens to one event type that no other in its org does. */
  function newTargets(count: number, { behaviour = 'prompt', perOrg = 20 }: TargetOptions = {}): Target[] {
    let orgId = '';
    return Array.from({ length: count }, (_, index) => {
      const place = index % perOrg;
      if (place === 0) orgId = newId('org', new Date());
      const endpointId = newId('wh', new Date());
      return { orgId, endpointId, type: `order.step${place}`, url: `${origin}/${behaviour}/${endpointId}` };
    });
  }
  return { ...program, origin, destination: { origin, ca: issuer.cert }, authorityFile, newTargets };
}

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;
