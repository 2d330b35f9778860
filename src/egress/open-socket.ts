import type { Socket } from 'node:net';
import type { Unanswered } from '../rules/delivery/outcome.js';
import type { Target } from '../rules/network/url-policy.js';
import { dialAny } from './connect/dial.js';
import { handshake } from './connect/handshake.js';
import type { TlsIdentity } from './connect/tls-contexts.js';
import type { Network } from './network.js';
import { runWithTimeLimit, type StepLimits } from './time-limit.js';

/** Connects to one of a target's judged addresses, for a client library that must not dial by itself. Never rejects. */
export async function openSocket(
  network: Network,
  target: Target,
  { identity, limits }: { identity: TlsIdentity; limits: StepLimits },
): Promise<Socket | Unanswered> {
  const addresses = await network.addressesOf(target);
  if ('error' in addresses) return addresses;
  const { host, port, secure } = target;
  try {
    const secureContext = network.contexts.of(identity);
    const { socket } = await runWithTimeLimit(limits.dial, (signal) =>
      dialAny(network.dial, addresses, port, signal),
    );
    return secure ? await handshake(socket, { host, secureContext, limit: limits.handshake }) : socket;
  } catch (error) {
    return network.outcomeOfSilence(error, identity);
  }
}
