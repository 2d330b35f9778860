import { timestampFromMs } from '@bufbuild/protobuf/wkt';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { richError, startScriptedApi, type ScriptedApi } from './scripted-api.js';

let api: ScriptedApi;
beforeAll(async () => void (api = await startScriptedApi()));
beforeEach(() => api.reset());
afterAll(() => api.close());

describe('answers', () => {
  test('hold zero values, short enums and raw JSON, and leave out unset fields', async () => {
    api.answer = () => ({
      webhook: {
        status: 2,
        disabledReason: 3,
        format: 2,
        kind: 1,
        createdAt: timestampFromMs(0),
        filterJson: '{"a": 1.10}',
      },
    });
    expect((await api.send('GET', '/v1/webhooks/wh_1')).text).toBe(
      '{"id":"","orgId":"","url":"","eventTypes":[],"description":"","status":"disabled",' +
        '"disabledReason":"key_scope_removed","keyId":"","createdAt":"1970-01-01T00:00:00.000Z",' +
        '"headers":{},"filter":{"a": 1.10},"thin":false,"signatures":[],"ordered":false,' +
        '"keepResponses":false,"format":"raw","channels":[],"metadata":{},"successCodes":[],"pull":false,"etag":"",' +
        '"orderedByKey":false,"kind":"http"}',
    );
  });

  test("may be larger than gRPC's default 4 MiB", async () => {
    api.answer = () => ({ event: { dataJson: `"${'x'.repeat(5_000_000)}"` } });
    expect((await api.send('GET', '/v1/events/evt_1')).json.data).toHaveLength(5_000_000);
  });

  test('are 204 for an empty message, and never cached or sniffed', async () => {
    const { status, text, headers } = await api.send('DELETE', '/v1/orgs/acme');
    expect([status, text]).toEqual([204, '']);
    expect(headers.get('cache-control')).toBe('no-store');
    expect(headers.get('x-content-type-options')).toBe('nosniff');
  });
});

describe("the server's errors", () => {
  test.each([
    ['POST', '/v1/webhooks', 'event_types[0]', 'body.eventTypes[0]'],
    ['POST', '/v1/webhooks', 'filter_json.unit_price.gte', 'body.filter.unit_price.gte'],
    ['POST', '/v1/webhooks', 'headers.event_types', 'body.headers.event_types'],
    ['POST', '/v1/webhooks', 'auth.oauth2.token_url', 'body.auth.oauth2.tokenUrl'],
    ['POST', '/v1/webhooks', 'tls.client_key', 'body.tls.clientKey'],
    ['POST', '/v1/webhooks', 'org_id', 'body.orgId'],
    ['POST', '/v1/webhooks?orgId=a', 'org_id', 'query.orgId'],
    ['POST', '/v1/webhooks', '', 'body'],
    ['POST', '/v1/events', 'data_json[2].org_id', 'body.data[2].org_id'],
    ['POST', '/v1/events', 'payload', 'body.data'],
    ['POST', '/v1/events/batch', 'events[3].idempotency_key', 'body.events[3].idempotencyKey'],
    ['GET', '/v1/webhooks/x/deliveries', 'status_code', 'query.statusCode'],
    ['GET', '/v1/webhooks/x', 'id', 'path.id'],
  ])('%s %s turns the path "%s" into %s', async (method, url, field, path) => {
    api.answer = () =>
      richError('validation_failed', `${field}: is wrong`, [{ field, description: 'is wrong' }]);
    expect(await api.send(method, url)).toMatchObject({
      status: 400,
      json: {
        error: {
          code: 'validation_failed',
          message: `${path}: is wrong`,
          details: [{ path, message: 'is wrong' }],
        },
      },
    });
  });

  test.each<[string, number, number | undefined, object]>([
    ['unauthenticated', 401, undefined, { 'www-authenticate': 'Bearer' }],
    ['limit_reached', 409, undefined, {}],
    ['overloaded', 429, 7, { 'retry-after': '7' }],
    ['unavailable', 503, undefined, { 'retry-after': '1' }],
  ])('%s is a %i', async (code, status, retrySeconds, headers) => {
    api.answer = () => richError(code, 'The cause', [], retrySeconds);
    const answer = await api.send('GET', '/v1/orgs');
    expect([answer.status, answer.json]).toEqual([
      status,
      { error: { code, message: 'The cause', details: [] } },
    ]);
    expect(Object.fromEntries(answer.headers)).toMatchObject(headers);
  });

  test('an unexpected one is logged and not shown', async () => {
    api.answer = () => new Error('a stack trace');
    const { status, json } = await api.send('GET', '/v1/orgs');
    expect([status, json.error]).toEqual([500, { code: 'internal', message: 'Internal error', details: [] }]);
    expect(api.logLines.at(-1)).toContain('a stack trace');
  });
});

describe("the gateway's errors", () => {
  test.each(['GET', 'POST'])('%s of an unknown route is a 404', async (method) => {
    expect(await api.send(method, '/v1/nothing', method === 'POST' ? '{' : undefined)).toMatchObject({
      status: 404,
      json: { error: { code: 'not_found', details: [] } },
    });
  });

  test('a wrong method is a 405 that lists the right ones', async () => {
    const { status, headers, json } = await api.send('PUT', '/v1/webhooks/wh_1?orgId=a', '{}');
    expect([status, json.error.code]).toEqual([405, 'not_found']);
    expect(headers.get('allow')?.split(', ').sort()).toEqual(['DELETE', 'GET', 'HEAD', 'PATCH']);
  });

  test.each(['Bearer clé', 'Bearer a\tb', `Bearer ${'a'.repeat(5_000)}`])(
    'odd authorization %# is a 401',
    async (authorization) => {
      const { status, json } = await api.send('GET', '/v1/orgs', undefined, { authorization });
      expect([status, json.error.code]).toEqual([401, 'unauthenticated']);
    },
  );
});

describe('metadata', () => {
  test('the key, the trace and a tame request id are forwarded, and nothing else', async () => {
    const sent = { authorization: 'Bearer a', traceparent: '00-ab-cd-01', 'x-request-id': 'req-1' };
    const { headers } = await api.send('GET', '/v1/orgs', undefined, { ...sent, cookie: 'a=b' });
    expect(api.calls[0].call.metadata.getMap()).toEqual({ ...sent, 'user-agent': expect.any(String) });
    expect(headers.get('x-request-id')).toBe('req-1');
  });

  test('an odd request id is replaced and an odd trace dropped', async () => {
    const { headers } = await api.send('GET', '/v1/orgs', undefined, {
      'x-request-id': '<b>',
      traceparent: 'é',
    });
    expect(headers.get('x-request-id')).toMatch(/^[\da-f-]{36}$/);
    expect(api.calls[0].call.metadata.get('x-request-id')).toEqual([headers.get('x-request-id')]);
    expect(api.calls[0].call.metadata.get('traceparent')).toEqual([]);
  });
});
