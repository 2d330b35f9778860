import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { isIPv4 } from 'node:net';
import dnsPacket from 'dns-packet';

export interface HostRecords {
  addresses?: string[];
  ttl?: number;
  /** The kinds of question that get no answer at all. */
  hangs?: ('A' | 'AAAA')[];
  /** Answers SERVFAIL. */
  fails?: boolean;
  /** Answers REFUSED. */
  refuses?: boolean;
}

const serverFailure = 2;
const noSuchName = 3;
const refused = 5;

/** A name server on loopback. Change `hosts` at any time; give `address` to `createDnsResolver`. */
export async function startDnsServer(hosts: Record<string, HostRecords> = {}) {
  const questions: { name: string; type: string }[] = [];
  let outage: HostRecords | undefined;
  const socket = createSocket('udp4', (message, sender) => {
    const query = dnsPacket.decode(message);
    const [{ name, type }] = query.questions;
    questions.push({ name, type });
    const host = outage ?? hosts[name.toLowerCase()];
    if (host?.hangs?.includes(type)) return;
    const answers = (host?.addresses ?? [])
      .filter((address) => type === (isIPv4(address) ? 'A' : 'AAAA'))
      .map((data) => ({ name, type, data, ttl: host.ttl ?? 0 }));
    const code = !host ? noSuchName : host.fails ? serverFailure : host.refuses ? refused : 0;
    const flags = dnsPacket.RECURSION_AVAILABLE | code;
    const response = { type: 'response', id: query.id, flags, questions: query.questions, answers };
    socket.send(dnsPacket.encode(response), sender.port, sender.address);
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${socket.address().port}`,
    hosts,
    /** Treats every name like this, until it is called with nothing. */
    setOutage: (records?: HostRecords) => void (outage = records),
    questions,
    close: () => new Promise<void>((resolve) => socket.close(resolve)),
  };
}
