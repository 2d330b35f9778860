import type { Uses } from '../context.js';
import { memberOf, type DestinationOption } from '../contract/endpoint-kinds.js';
import type { Sender } from '../egress/http/sender.js';
import { SECOND } from '../rules/time.js';
import type { Endpoint } from '../store/endpoints/endpoint-row.js';
import type { Answer, Message, PushDestination, Unsendable } from './destination.js';
import { OpenedCredentials } from './opened-credentials.js';
import { bodyOf, buildRequest, lowerCaseHeaders, type Ingredients, type Request } from './request-steps.js';
import { asOneRequest, batchOf } from './sent-batch.js';
import type { Account, Outgoing, Publish, Published, Service, ServiceKind } from './service-kind.js';
import { applyTransform } from './transform.js';

interface Draft {
  message: Message;
  transformed?: Request;
  publish: Publish;
}

const NO_SECRET: Unsendable = {
  outcome: { kind: 'unreachable', error: 'The destination has no credentials yet' },
};

/** In JSON a line break can only be white space, so a space in its place changes no value. */
function jsonLinesOf(bodies: Buffer[]): Request {
  const lines = bodies.map((body) => `${body.toString().replace(/[\r\n]/g, ' ')}\n`);
  return { body: Buffer.from(lines.join('')), headers: { 'content-type': 'application/x-ndjson' } };
}

/** Signs each message as a request would be, and hands it to a queue, bus, bucket or exchange. */
export function serviceDestination<Options>(
  context: Uses<'store' | 'pool' | 'clock' | 'policy' | 'log'>,
  sender: Sender,
  kind: ServiceKind<Options>,
): PushDestination<Draft> {
  const { clock, policy, log } = context;
  const secrets = new OpenedCredentials(context);
  let service: Service<Options> | undefined;

  function accountOf(endpoint: Endpoint): Account<Options> {
    const { credentials, identityId } = secrets.of(endpoint);
    const destination = credentials.destination as DestinationOption;
    return {
      endpoint,
      options: destination[memberOf(destination).name] as Options,
      identity: { ...credentials.tls, id: identityId },
      idleTimeoutMs: endpoint.timeoutSeconds && endpoint.timeoutSeconds * SECOND,
    };
  }

  async function loadService(): Promise<Service<Options>> {
    const { createService } = await kind.load();
    return (service ??= createService(context, sender));
  }

  async function gather(message: Message, isWanted?: () => boolean) {
    const account = accountOf(message.endpoint);
    if (kind.missingSecret(account.options)) return NO_SECRET;
    const shaped = await applyTransform(context, message, { isWanted, isAwaited: message.head.test });
    if (!shaped || 'outcome' in shaped) return shaped;
    const publish = await (service ?? (await loadService())).open(account);
    return typeof publish === 'function' ? { draft: { message, ...shaped, publish } } : { outcome: publish };
  }

  function sign({ message, transformed }: Omit<Draft, 'publish'>, batch?: Ingredients['batch']): Outgoing {
    const { credentials } = secrets.of(message.endpoint);
    const request = buildRequest({ ...message, credentials, transformed, now: clock.now(), policy, batch });
    // A queue has room for few attributes, so only the standard signature goes along.
    const omitted = [policy.signatureHeader.toLowerCase(), 'webhook-sequences'];
    const headers = Object.entries(lowerCaseHeaders(request)).filter(([name]) => !omitted.includes(name));
    if (!batch) headers.push(['webhook-event-type', message.head.type]);
    return { message, body: request.body, headers: Object.fromEntries(headers) };
  }

  async function publishBatch(drafts: Draft[], publish: Publish): Promise<Answer[]> {
    const { id, eventIds, messages, oldest } = batchOf(drafts);
    const transformed = jsonLinesOf(messages.map((message) => bodyOf(message, policy.eventSource)));
    const [{ outcome }] = (await publish([sign({ ...oldest, transformed }, { id, messages })])) as [
      Published,
    ];
    return asOneRequest(
      messages.map(() => ({ outcome })),
      { id, eventIds },
    );
  }

  async function publishAll(drafts: Draft[]): Promise<Answer[]> {
    const last = drafts.at(-1);
    if (!last) return [];
    if (last.message.endpoint.batch) return publishBatch(drafts, last.publish);
    const published = await last.publish(drafts.map((draft) => sign(draft)));
    return asOneRequest(
      published.map(({ outcome }) => ({ outcome })),
      {
        eventIds: drafts.map(({ message }) => message.head.id),
        nextLimit: published.some(({ goesAloneNext }) => goesAloneNext) ? 1 : undefined,
      },
    );
  }

  function explain(err: unknown, { orgId, _id: webhookId }: Endpoint): Unsendable {
    log.error({ err, orgId, webhookId }, 'Could not build a message');
    return { outcome: { kind: 'localFault', error: 'Hookline could not build the message' } };
  }

  return {
    mostPerCall: kind.mostPerCall,
    faultAt: (endpoint) => secrets.faultAt(endpoint) ?? service?.faultAt(accountOf(endpoint).options),
    prepare: (message, isWanted) =>
      gather(message, isWanted).catch((error: unknown) => explain(error, message.endpoint)),
    send: (drafts) =>
      publishAll(drafts).catch((error: unknown) =>
        drafts.map(({ message }) => explain(error, message.endpoint)),
      ),
    close: async () => service?.close(),
  };
}
