import { isIP } from 'node:net';
import type { Unanswered } from '../../rules/delivery/outcome.js';
import type { Target, Verdict } from '../../rules/network/url-policy.js';
import { type EgressProxy, ProxyUnreachable, TunnelRefused } from '../connect/proxy.js';
import type { Resolver, Resolvers } from '../connect/resolver.js';
import { describeFailure, exhaustionCode, LookupFailure } from '../failure.js';
import { descriptorShortage, exhaustionAdvice, probeDescriptors } from './descriptor-probe.js';
import { FaultWatch } from './fault-watch.js';
import { probeProxy } from './proxy-probe.js';
import { isInconclusive, probedName, probeLookups } from './resolver-probe.js';

const probeLimitMs = 3000;
// This leaves time to ask twice more after a lost packet.
const lookupProbeLimitMs = 5000;

/** The error is recorded with the attempt, so it tells the endpoint's owner nothing of the operator's network. */
const localFault = (error: string): Unanswered => ({ kind: 'localFault', error });

/**
 * Tells the failures that are ours from the receiver's, and remembers ours while they last. What a customer can
 * cause is only ever a reason to probe, because a fault stops the sending for everybody.
 */
export class LocalFaults {
  private readonly descriptors = new FaultWatch(probeDescriptors, probeLimitMs);
  private readonly proxy: FaultWatch | undefined;
  private readonly publicNames: FaultWatch;
  /** An allowed host may be in the hosts file or a private zone, which work without public DNS. */
  private readonly allowedHosts = new Map<string, FaultWatch>();
  private readonly probeLookup: [Resolver, string];

  constructor(
    private readonly resolvers: Resolvers,
    proxy: EgressProxy | undefined,
  ) {
    this.proxy = proxy && new FaultWatch(probeProxy(proxy), probeLimitMs);
    this.probeLookup = [resolvers.forPublicHosts, probedName];
    this.publicNames = new FaultWatch(probeLookups('public names', [this.probeLookup]), lookupProbeLimitMs);
  }

  async probeAtStart(): Promise<void> {
    await this.proxy?.isBroken();
  }

  /** The fault that would fail a request now. `judge` is called only while lookups are failing, which is rare. */
  faultAt(judge: () => Verdict): string | undefined {
    const general = this.descriptors.fault ?? this.proxy?.fault;
    if (general !== undefined || !this.affectLookups) return general;
    const verdict = judge();
    if ('refusal' in verdict || isIP(verdict.target.host)) return undefined;
    const { host, trusted } = verdict.target;
    return (trusted ? this.allowedHosts.get(host) : this.publicNames)?.fault;
  }

  /** The outcome of finding no address for the target, if that is our fault. */
  async explainLookup(error: unknown, target: Target): Promise<Unanswered | undefined> {
    if (!(error instanceof LookupFailure)) return undefined;
    // Without a descriptor, resolvers report a refused connection or even an unknown host.
    const exhausted = this.explainExhaustion(exhaustionCode(error) ?? descriptorShortage());
    if (exhausted || !isInconclusive(error.cause)) return exhausted;
    if (!(await this.lookupWatchOf(target).isBroken())) return undefined;
    return this.explainExhaustion(descriptorShortage()) ?? localFault("The sender's DNS resolver is down");
  }

  /** The outcome of getting no answer from the target's addresses, if that is our fault. */
  async explainSilence(error: unknown): Promise<Unanswered | undefined> {
    const exhausted = this.explainExhaustion(exhaustionCode(error));
    if (exhausted || !this.proxy) return exhausted;
    if (error instanceof TunnelRefused && !error.asksForCredentials) return undefined;
    // A proxy that dies takes its tunnels with it, which looks like receivers that hang up.
    const isBroken = await this.proxy.isBroken();
    if (!isBroken && !(error instanceof ProxyUnreachable)) return undefined;
    const blamesProxy = error instanceof ProxyUnreachable || error instanceof TunnelRefused;
    return (
      this.explainExhaustion(descriptorShortage()) ??
      localFault(blamesProxy ? describeFailure(error) : 'The egress proxy is down')
    );
  }

  stop(): void {
    for (const watch of [this.descriptors, this.proxy, this.publicNames, ...this.allowedHosts.values()])
      watch?.stop();
  }

  private get affectLookups(): boolean {
    if (this.publicNames.fault) return true;
    for (const { fault } of this.allowedHosts.values()) if (fault) return true;
    return false;
  }

  private explainExhaustion(code: string | undefined): Unanswered | undefined {
    if (code === undefined) return undefined;
    this.descriptors.declare(exhaustionAdvice(code));
    return localFault('The sender ran out of sockets');
  }

  private lookupWatchOf({ host, trusted }: Target): FaultWatch {
    if (!trusted) return this.publicNames;
    let watch = this.allowedHosts.get(host);
    if (!watch) {
      // The operator chose this host, so its own name may end the fault.
      const probe = probeLookups(host, [[this.resolvers.forAllowedHosts, host], this.probeLookup]);
      watch = new FaultWatch(probe, lookupProbeLimitMs);
      this.allowedHosts.set(host, watch);
    }
    return watch;
  }
}
