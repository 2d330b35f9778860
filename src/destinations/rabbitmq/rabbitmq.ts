import type { Socket } from 'node:net';
import { KeptSocket } from '../../egress/connect/kept-socket.js';
import type { Sender } from '../../egress/http/sender.js';
import { openSocket } from '../../egress/open-socket.js';
import type { Outcome } from '../../rules/delivery/outcome.js';
import { AMQP, judgeStoredUrl } from '../../rules/network/url-policy.js';
import type { Account, Service, ServiceContext } from '../service-kind.js';
import { vhostOf, type RabbitmqOptions } from './kind.js';
import { Publisher } from './publisher.js';

interface Link {
  socket: Socket;
  publisher: Publisher;
  kept: KeptSocket;
}

/** Keeps one connection for each endpoint that has lately had a message. */
export function createService({ policy }: ServiceContext, sender: Sender): Service<RabbitmqOptions> {
  const { network } = sender;
  const links = new Map<string, Link>();
  const connecting = new Map<string, Promise<Link | Outcome>>();

  async function connect({
    options,
    identity,
    idleTimeoutMs,
  }: Account<RabbitmqOptions>): Promise<Link | Outcome> {
    const { url, username = '', password = '' } = options;
    const verdict = judgeStoredUrl(url, policy, AMQP);
    if ('refusal' in verdict) return { kind: 'unreachable', error: verdict.refusal };
    const limits = network.limitsFor(idleTimeoutMs);
    const socket = await openSocket(network, verdict.target, { identity, limits });
    if ('kind' in socket) return socket;

    const publisher = new Publisher(socket, (error) => network.outcomeOfSilence(error, identity));
    const vhost = vhostOf(verdict.target.path) as string;
    const failure = await publisher.open({ username, password, vhost }, limits.idle.ms);
    if (failure) return failure;
    function close(): void {
      if (links.get(identity.id) === link) links.delete(identity.id);
      void publisher.close();
    }
    const kept = new KeptSocket(socket, network.descriptors, { ms: network.keepBrokersMs, close });
    const link = { socket, publisher, kept };
    links.set(identity.id, link);
    socket.once('close', close);
    return link;
  }

  /** Concurrent callers share one try. */
  function linkOf(account: Account<RabbitmqOptions>): Link | Promise<Link | Outcome> {
    const { id } = account.identity;
    const link = links.get(id);
    if (link?.publisher.isOpen && !link.socket.destroyed) return link;
    let trying = connecting.get(id);
    if (!trying) {
      network.descriptors.take();
      trying = connect(account).finally(() => {
        connecting.delete(id);
        network.descriptors.release();
      });
      connecting.set(id, trying);
    }
    return trying;
  }

  return {
    async open(account) {
      const link = await linkOf(account);
      if ('kind' in link) return link;
      link.kept.expectMessage();
      const limits = {
        idleMs: network.limitsFor(account.idleTimeoutMs).idle.ms,
        totalMs: network.totalLimit.ms,
      };
      return async (messages) => {
        const publish = () => link.publisher.publish(messages, account.options, limits);
        return (await link.kept.carry(messages.length, publish)).map((outcome) => ({ outcome }));
      };
    },

    faultAt: ({ url }) => network.faults.faultAt(() => judgeStoredUrl(url, policy, AMQP)),

    async close() {
      await Promise.allSettled(connecting.values());
      await Promise.all([...links.values()].map(({ publisher }) => publisher.close()));
    },
  };
}
