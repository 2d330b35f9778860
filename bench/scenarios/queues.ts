import { X509Certificate } from 'node:crypto';
import { connect } from 'amqplib';
import { startRabbitMq } from '../../test/support/rabbitmq-server.js';
import { sideBySide } from '../load/side-by-side.js';
import type { Bench } from '../rig/bench.js';
import { startHookline } from '../rig/hookline.js';
import { seed } from '../rig/rows.js';
import { openSite } from '../rig/site.js';
import { plainEmits } from './throughput.js';

const QUEUE = 'events';

/** Plain endpoints take turns with as many at one broker, over TLS, whose durable queue the receiver consumes. */
export async function* toRabbitMq(bench: Bench) {
  const [site, broker] = await Promise.all([openSite(bench), startRabbitMq()]);
  bench.scope.defer(() => broker.stop());
  const url = `amqps://127.0.0.1:${broker.tlsPort}`;
  const allowed = { HOOKLINE_ALLOW_DESTINATIONS: `${site.receiver.origin},${url}` };
  const server = await startHookline({ ...bench, env: allowed }, site);
  const [plain, own] = [await plainEmits(site, server), await plainEmits(site, server)];

  const connection = await connect(broker.uri);
  const channel = await connection.createChannel();
  await channel.assertQueue(QUEUE);
  await channel.bindQueue(QUEUE, 'amq.topic', '#');
  await connection.close();
  await site.receiver.consume(broker.uri, QUEUE);
  const { username, password, authority } = broker;
  await site.setDestinations(own.targets, ({ endpointId }) => ({
    destination: {
      rabbitmq: { url: `${url}/`, username, password, exchange: 'amq.topic', routingKey: endpointId },
    },
    tls: { ca: String(new X509Certificate(authority.cert)) },
  }));
  return yield* sideBySide(bench, site, plain, { ...own, label: 'to RabbitMQ' });
}

/** A server starts to find a backlog for ten queues, which the receiver plays. */
export async function backlogToSqs(bench: Bench) {
  const count = bench.sizes.backlog;
  const site = await openSite(bench);
  const targets = await site.register(10);
  const credentials = { accessKeyId: 'AKIABENCH', secretAccessKey: 'unchecked' };
  await site.setDestinations(targets, ({ endpointId }) => ({
    destination: {
      sqs: { queueUrl: `https://sqs.us-east-1.amazonaws.com/123456789012/${endpointId}`, credentials },
    },
  }));
  const stream = await seed(site.store, targets, count, 'waiting');
  const env = { HOOKLINE_DESTINATION_KINDS: 'sqs', AWS_ENDPOINT_URL: site.receiver.origin };
  await startHookline({ ...bench, env }, site);
  await site.receiver.waitFor(stream, count);
  const arrivals = (await site.receiver.arrivalTimes(stream)).sort((a, b) => a - b);
  return {
    rate: (1000 * count) / (arrivals.at(-1)! - arrivals[0]!),
    others: { 'messages in a call to SQS': count / (await site.receiver.sqsCalls()) },
  };
}
