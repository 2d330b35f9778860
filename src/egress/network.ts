import ms from 'ms';
import type { Unanswered } from '../rules/delivery/outcome.js';
import { isPublicAddress, type Nat64Prefix } from '../rules/network/address-policy.js';
import type { Target } from '../rules/network/url-policy.js';
import { Descriptors } from './connect/descriptors.js';
import { type Dial, dialDirectly } from './connect/dial.js';
import { createAddressJudge } from './connect/judged-addresses.js';
import { createProxy, dialThrough } from './connect/proxy.js';
import { chooseResolvers, type Resolver } from './connect/resolver.js';
import { TlsContexts, type TlsIdentity } from './connect/tls-contexts.js';
import { describeFailure, describeRefusedCertificate } from './failure.js';
import { LocalFaults } from './local-faults/local-faults.js';
import { sooner, stepLimitsOf } from './time-limit.js';

export interface NetworkOptions {
  /** A CONNECT proxy that carries every attempt. */
  proxyUrl?: string;
  /** The network's own NAT64 prefix. An address under it is judged by the IPv4 address inside. */
  nat64Prefix?: Nat64Prefix;
  /** Resolves every host. By default DNS does, and the system's resolver for allowed origins. */
  resolver?: Resolver;
  /** PEM certificates to trust instead of Node's authorities. */
  ca?: string;
  idleTimeoutMs?: number;
  totalTimeoutMs?: number;
  /** How long a connection to a broker stays open with nothing to send. */
  keepBrokersMs?: number;
  /** Stands in for the process's limit of open files. */
  openFileLimit?: number;
  /** Judges DNS answers. With `dial`, it lets a test stand a loopback server in for a public host. */
  isPublic?: (address: string) => boolean;
  /** Opens connections when there is no proxy. */
  dial?: Dial;
  /** The clock, in milliseconds, by which DNS answers and TLS sessions expire and a close counts as stale. */
  now?: () => number;
}

export type Network = ReturnType<typeof createNetwork>;

export const unreachable = (error: unknown): Unanswered => ({
  kind: 'unreachable',
  error: describeFailure(error),
});

/** What every protocol shares on its way out: judged addresses, the proxy, TLS, time limits and descriptors. */
export function createNetwork(options: NetworkOptions) {
  const { proxyUrl, idleTimeoutMs = 10_000, totalTimeoutMs = 30_000, keepBrokersMs = 30_000 } = options;
  const { now = () => performance.now() } = options;
  const usualLimits = stepLimitsOf(idleTimeoutMs, Boolean(proxyUrl));
  const totalLimit = {
    ms: totalTimeoutMs,
    message: `The request timed out: no answer came within ${ms(totalTimeoutMs)}`,
  };
  const contexts = new TlsContexts(options.ca);
  const proxy = proxyUrl ? createProxy(proxyUrl, contexts.usual) : undefined;
  const resolvers = chooseResolvers(options.resolver);
  const faults = new LocalFaults(resolvers, proxy);
  const judgedAddresses = createAddressJudge({
    resolvers,
    isPublic: options.isPublic ?? ((address) => isPublicAddress(address, options.nat64Prefix)),
    limit: sooner(usualLimits.lookup, totalLimit),
    now,
  });

  return {
    now,
    contexts,
    faults,
    totalLimit,
    keepBrokersMs,
    descriptors: new Descriptors(options.openFileLimit),
    dial: proxy ? dialThrough(proxy) : (options.dial ?? dialDirectly),

    /** `idleMs` takes the place of the usual time, except for the DNS lookup, which requests share. */
    limitsFor: (idleMs?: number) => (idleMs ? stepLimitsOf(idleMs, Boolean(proxyUrl)) : usualLimits),

    /** The only addresses to which the target may be sent, or the outcome of having none. */
    addressesOf: (target: Target): Promise<string[] | Unanswered> =>
      judgedAddresses(target).catch(
        async (error: unknown) => (await faults.explainLookup(error, target)) ?? unreachable(error),
      ),

    /** The outcome of a connection that could not be made, or that gave no answer. */
    async outcomeOfSilence(error: unknown, identity: TlsIdentity | undefined): Promise<Unanswered> {
      const refusal = identity?.clientCertificate && describeRefusedCertificate(error);
      if (refusal) return { kind: 'unreachable', error: refusal };
      return (await faults.explainSilence(error)) ?? unreachable(error);
    },
  };
}
