import { until } from './until.js';

export const ALL_SCOPES = ['webhook:manage', 'webhook:read', 'event:emit', 'event:manage'];

/** A caller of the REST API. A string body is sent as it is, and anything else as JSON. */
export class Rest {
  constructor(
    readonly baseUrl: string,
    readonly token?: string,
  ) {}

  async send(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const response = await fetch(this.baseUrl + path, {
      method,
      headers: {
        'content-type': 'application/json',
        ...(this.token && { authorization: `Bearer ${this.token}` }),
        ...headers,
      },
      body: typeof body === 'string' || body === undefined ? body : JSON.stringify(body),
    });
    const text = await response.text();
    return {
      status: response.status,
      headers: response.headers,
      text,
      body: text ? JSON.parse(text) : undefined,
    };
  }

  get = (path: string) => this.send('GET', path);
  post = (path: string, body?: unknown, headers?: Record<string, string>) =>
    this.send('POST', path, body, headers);
  patch = (path: string, body: unknown) => this.send('PATCH', path, body);
  delete = (path: string) => this.send('DELETE', path);

  /** The body of a call that must succeed. */
  async ok(method: string, path: string, body?: unknown) {
    const answer = await this.send(method, path, body);
    if (answer.status >= 300) throw new Error(`${method} ${path} answered ${answer.status}: ${answer.text}`);
    return answer.body;
  }

  /** Every page of a list. `path` has a query. */
  async all(path: string, name: string) {
    const items = [];
    let pageToken = '';
    do {
      const page = await this.ok('GET', `${path}&pageToken=${pageToken}`);
      items.push(...page[name]);
      pageToken = page.nextPageToken;
    } while (pageToken);
    return items;
  }

  /** Starts an operation, and returns it once it has ended. */
  async operate(action: string, filter: object, more = {}) {
    return this.ended(await this.ok('POST', '/v1/operations', { action, filter, ...more }));
  }

  ended({ id }: { id: string }, timeoutMs?: number) {
    const isReady = ({ status }) => status !== 'running';
    return until(() => this.ok('GET', `/v1/operations/${id}`), { isReady, timeoutMs });
  }

  /** A portal link as a caller. */
  async newLink(request = {}) {
    const { url, expiresAt } = await this.ok('POST', '/v1/portal-links', request);
    return Object.assign(new Rest(this.baseUrl, new URL(url).hash.slice(1)), { url, expiresAt });
  }
}

/** A pull endpoint as its pull token sees it. */
export class Consumer extends Rest {
  constructor(
    baseUrl: string,
    token: string,
    readonly webhookId: string,
  ) {
    super(baseUrl, token);
  }

  /** The same token, talking to another process. */
  at(baseUrl: string) {
    return new Consumer(baseUrl, this.token!, this.webhookId);
  }

  async pull(request = {}) {
    return (await this.ok('POST', `/v1/webhooks/${this.webhookId}/pull`, request)).messages;
  }

  /** Returns how many were acknowledged. */
  async ack(messages: { receipt: string }[]) {
    const receipts = messages.map(({ receipt }) => receipt);
    return (await this.ok('POST', `/v1/webhooks/${this.webhookId}/ack`, { receipts })).acknowledged;
  }
}

/** An org as its own key sees it. */
export class Tenant extends Rest {
  constructor(
    baseUrl: string,
    token: string,
    readonly orgId: string,
    readonly keyId: string,
  ) {
    super(baseUrl, token);
  }

  /** The same key, talking to another process. */
  at(baseUrl: string) {
    return new Tenant(baseUrl, this.token!, this.orgId, this.keyId);
  }

  /** Returns the webhook with its `secret`. */
  async register({ url }: { url: string }, settings = {}) {
    const { webhook, secret } = await this.ok('POST', '/v1/webhooks', { url, ...settings });
    return { ...webhook, secret };
  }

  /** Returns the webhook with its `secret`, and the consumer that holds its pull token. */
  async registerPull(settings = {}) {
    const { webhook, secret, pullToken } = await this.ok('POST', '/v1/webhooks', { pull: true, ...settings });
    return { webhook: { ...webhook, secret }, consumer: new Consumer(this.baseUrl, pullToken, webhook.id) };
  }

  /** Returns the event. */
  async emit(type = 'invoice.paid', data: unknown = {}, more = {}) {
    return (await this.ok('POST', '/v1/events', { type, data, ...more })).event;
  }

  /** Emits events with the data `{n: 0}`, `{n: 1}` and so on, and returns their ids. */
  async emitMany(count: number, type = 'invoice.paid'): Promise<string[]> {
    const ids = [];
    for (let from = 0; from < count; from += 1000) {
      const events = Array.from({ length: Math.min(count - from, 1000) }, (_, n) => ({
        type,
        data: { n: from + n },
      }));
      for (const result of (await this.ok('POST', '/v1/events/batch', { events })).results)
        ids.push(result.event.id);
    }
    return ids;
  }

  /** Emits an event with each ordering key, in one call, and returns their ids. The data is `{key, n}`. */
  async emitKeyed(keys: (string | undefined)[], type = 'invoice.paid'): Promise<string[]> {
    const events = keys.map((key, n) => ({ type, data: { key, n }, orderingKey: key }));
    return (await this.ok('POST', '/v1/events/batch', { events })).results.map(({ event }) => event.id);
  }

  webhook({ id }: { id: string }) {
    return this.ok('GET', `/v1/webhooks/${id}`);
  }

  /** Every page of an endpoint's deliveries. */
  deliveries({ id }: { id: string }, query = '') {
    return this.all(`/v1/webhooks/${id}/deliveries?pageSize=250&${query}`, 'deliveries');
  }

  /** One event's delivery with its attempts, once it is as `isReady` wants it; by default, once it has ended. */
  async delivery(
    webhook: { id: string },
    event: { id: string },
    isReady = (delivery) => delivery.status !== 'pending',
  ) {
    const { id } = await until(async () => (await this.deliveries(webhook, `eventId=${event.id}`))[0]);
    return until(() => this.ok('GET', `/v1/deliveries/${id}`), { isReady });
  }

  /** One event's delivery, once this many of its attempts are on record. */
  attempted(webhook: { id: string }, event: { id: string }, count = 1) {
    return this.delivery(webhook, event, (delivery) => delivery.attempts.length >= count);
  }

  /** Waits until none of an endpoint's deliveries is pending. */
  drained({ id }: { id: string }, timeoutMs?: number) {
    const path = `/v1/webhooks/${id}/deliveries?status=pending&pageSize=1`;
    return until(() => this.ok('GET', path), {
      isReady: ({ deliveries }) => deliveries.length === 0,
      timeoutMs,
    });
  }
}

export class Admin extends Rest {
  /** A key for an org, with every scope unless `settings` say otherwise. */
  async newKey(orgId: string, settings = {}) {
    const { key, token } = await this.ok('POST', '/v1/keys', { orgId, scopes: ALL_SCOPES, ...settings });
    return new Tenant(this.baseUrl, token, orgId, key.id);
  }

  async newOrg(keySettings = {}) {
    return this.newKey((await this.ok('POST', '/v1/orgs', { name: 'Acme' })).id, keySettings);
  }

  /** A console link as a caller. */
  async newConsoleLink(request = {}) {
    const { url, expiresAt } = await this.ok('POST', '/v1/console-links', request);
    return Object.assign(new Rest(this.baseUrl, new URL(url).hash.slice(1)), { url, expiresAt });
  }

  /** Returns the id of the deletion. The installation must have a grace. */
  async deleteOrg(orgId: string): Promise<string> {
    await this.ok('DELETE', `/v1/orgs/${encodeURIComponent(orgId)}`);
    return (await this.ok('GET', `/v1/orgs?deleted=true&search=${encodeURIComponent(orgId)}`)).orgs[0]
      .deletionId;
  }

  /** A key with the scope `admin` as a caller. */
  async newOperator(settings = {}) {
    const { key, token } = await this.ok('POST', '/v1/keys', { scopes: ['admin'], name: 'Ada', ...settings });
    return Object.assign(new Admin(this.baseUrl, token), { keyId: key.id });
  }

  async newServiceKey(scopes = ALL_SCOPES) {
    const { key, token } = await this.ok('POST', '/v1/keys', { scopes });
    return Object.assign(new Rest(this.baseUrl, token), { keyId: key.id });
  }
}
