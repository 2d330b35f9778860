import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { routes } from '../../src/gateway/routes.js';
import { startScriptedApi, type ScriptedApi } from './scripted-api.js';

let api: ScriptedApi;
beforeAll(async () => void (api = await startScriptedApi()));
beforeEach(() => {
  api.reset();
  api.answer = () => ({ webhook: {} });
});
afterAll(() => api.close());

type Request = Parameters<ScriptedApi['send']>;

async function forwarded(...request: Request) {
  const { status, text } = await api.send(...request);
  expect({ status: Math.floor(status / 100), text }).toMatchObject({ status: 2 });
  return api.calls.at(-1)?.request;
}

async function expectRefusal(request: Request, path: string, cause: string) {
  const { status, json } = await api.send(...request);
  expect({ status, ...json.error }).toEqual({
    status: 400,
    code: 'validation_failed',
    message: `${path}: ${json.error.details[0].message}`,
    details: [{ path, message: expect.stringContaining(cause) }],
  });
  expect(api.calls).toEqual([]);
}

describe('JSON as people send it', () => {
  const clean = '{"type":"a.b","data":{"é":1}}';

  test.each<[string, string | Buffer, string?]>([
    ['a byte order mark', `\uFEFF${clean}`, 'application/json'],
    ['CRLF', '{\r\n\t"type": "a.b",\r\n\t"data": {"é":1}\r\n}\r\n', 'application/json'],
    ['a charset', clean, 'application/json; charset=UTF-8'],
    ['the form type of curl -d', clean, 'application/x-www-form-urlencoded'],
    ['a malformed type', clean, 'json'],
    ['no type', Buffer.from(clean)],
    ['nulls for what is absent', '{"type":"a.b","data":{"é":1},"timestamp":null,"orgId":null}'],
    ['escapes in names', '{"\\u0074ype":"a\\u002eb","data":{"é":1}}'],
  ])('%s', async (_, body, type = '') => {
    expect(await forwarded('POST', '/v1/events', body, type ? { 'content-type': type } : {})).toEqual({
      type: 'a.b',
      data_json: '{"é":1}',
    });
  });

  test.each([undefined, '', ' \r\n'])('the body %j is an empty object', async (body) => {
    const headers = { 'content-type': 'application/json' };
    expect(await forwarded('POST', '/v1/webhooks/wh_1/enable', body, headers)).toEqual({ id: 'wh_1' });
  });

  test.each([
    '2030-01-31T09:30:00Z',
    '2030-01-31t09:30:00.000z',
    '2030-01-31T11:00:00+01:30',
    '2030-01-31T04:30:00-0500',
    '2030-01-31 10:30:00+01',
    '2030-01-31 10:30:00 +0100',
    '2030-01-31 09:30:00 UTC',
    '2030-01-31T10:30+01:00',
    '2030-01-31T09:30:00.000999999Z',
  ])('the time %s, in a body and unescaped in a query', async (time) => {
    const utc = '2030-01-31T09:30:00Z';
    expect(await forwarded('POST', '/v1/events', `{"timestamp":"${time}"}`)).toEqual({ timestamp: utc });
    expect(await forwarded('GET', `/v1/events?since=${time}`)).toEqual({ since: utc });
  });
});

describe('what the server receives', () => {
  test.each(['{ "b":1.10, "a":1152921506151679042,"a":"\\u00e9😀\\ud800" }', 'null', '"text"', '[ ]'])(
    'the data %s byte for byte',
    async (data) => {
      expect(await forwarded('POST', '/v1/events', `{"data": ${data} }`)).toEqual({ data_json: data });
    },
  );

  test('a deep payload, for the server to judge', async () => {
    const data = '['.repeat(200_000) + ']'.repeat(200_000);
    expect(await forwarded('POST', '/v1/events', `{"data":${data}}`)).toEqual({ data_json: data });
  });

  test('path and query parameters by type, without the blank ones', async () => {
    expect(
      await forwarded('GET', '/v1/webhooks/a%7Cb/deliveries?status=failed&statusCode=500&until='),
    ).toEqual({
      id: 'a|b',
      status: 'DELIVERY_STATUS_FAILED',
      status_code: 500,
    });
  });

  test('a blank orgId, so that it cannot turn an org key into a service key', async () => {
    expect(await forwarded('POST', '/v1/keys?orgId=')).toEqual({ org_id: '' });
  });

  test('the members of a PATCH as its mask, nulls included', async () => {
    const body = '{"orgId":"acme","filter":null,"thin":false,"signatures":["github"]}';
    expect(await forwarded('PATCH', '/v1/webhooks/wh_1?orgId=acme', body)).toEqual({
      org_id: 'acme',
      id: 'wh_1',
      thin: false,
      signatures: ['SIGNATURE_SCHEME_GITHUB'],
      update_mask: 'filterJson,thin,signatures',
    });
  });

  test('a field from its header, read as UTF-8', async () => {
    const headers = { 'Idempotency-Key': Buffer.from('clé').toString('latin1') };
    for (const body of ['{}', '{"idempotencyKey":"clé"}']) {
      expect(await forwarded('POST', '/v1/events', body, headers)).toEqual({ idempotency_key: 'clé' });
    }
  });
});

describe('refusals name the place and the cause', () => {
  test.each<[string | Buffer, string, string]>([
    ['{"url":"a",}', 'body', 'line 1, column 12'],
    ['url=a', 'body', 'Not valid JSON'],
    ['[]', 'body', 'must be a JSON object'],
    [Buffer.from('{"url":"é"}', 'latin1'), 'body', 'not valid UTF-8'],
    ['{"colour":1}', 'body.colour', 'unknown field'],
    ['{"__proto__":{}}', 'body.__proto__', 'unknown field'],
    ['{"event_types":[]}', 'body.event_types', 'did you mean eventTypes?'],
    ['{"filterJson":"{}"}', 'body.filterJson', 'did you mean filter?'],
    ['{"url":"a","url":"b"}', 'body.url', 'more than once'],
    ['{"url":{}}', 'body.url', 'must be a string'],
    ['{"description":"\\ud83d"}', 'body.description', 'surrogate'],
    ['{"eventTypes":"a"}', 'body.eventTypes', 'must be an array'],
    ['{"eventTypes":["a",null]}', 'body.eventTypes[1]', 'must be a string'],
    ['{"headers":{"X-A":1}}', 'body.headers.X-A', 'must be a string'],
    ['{"thin":"true"}', 'body.thin', 'true or false'],
    ['{"rateLimit":1.5}', 'body.rateLimit', 'whole number'],
    ['{"rateLimit":-1}', 'body.rateLimit', 'negative'],
    ['{"rateLimit":4294967297}', 'body.rateLimit', 'too large'],
    ['{"successCodes":["302"]}', 'body.successCodes[0]', 'whole number'],
    ['{"auth":"Bearer a"}', 'body.auth', 'object'],
    ['{"auth":{"oauth2":{"client_id":"a"}}}', 'body.auth.oauth2.client_id', 'did you mean clientId?'],
    ['{"tls":{"ca":"a","ca":"b"}}', 'body.tls.ca', 'more than once'],
    ['{"signatures":["SIGNATURE_SCHEME_GITHUB"]}', 'body.signatures[0]', 'one of ed25519, github'],
  ])('the body %s', (body, path, cause) => expectRefusal(['POST', '/v1/webhooks', body], path, cause));

  test.each([
    ['status=lost', 'query.status', 'one of pending, delivered, failed'],
    ['status=failed&status=pending', 'query.status', 'more than once'],
    ['pageSize=0x10', 'query.pageSize', 'whole number'],
    ['page_size=1', 'query.page_size', 'did you mean pageSize?'],
    ['id=other', 'query.id', 'unknown query parameter'],
    ['since=2030-01-31T09:30:00', 'query.since', 'no time zone'],
    ['since=2030-01-31', 'query.since', 'no time zone'],
    ['since=2030-02-30T00:00:00Z', 'query.since', 'does not exist'],
    ['since=2030-01-31T25:00:00Z', 'query.since', 'does not exist'],
    ['since=0001-01-01T00:00:00+01:00', 'query.since', 'years 0001 to 9999'],
    ['since=01/02/2030', 'query.since', 'ISO 8601'],
  ])('the query %s', (query, path, cause) =>
    expectRefusal(['GET', `/v1/webhooks/wh_1/deliveries?${query}`], path, cause),
  );

  const keyed = { 'Idempotency-Key': 'a' };
  test.each<[string, string, Request]>([
    ['header.Idempotency-Key', 'differs from', ['POST', '/v1/events', '{"idempotencyKey":"b"}', keyed]],
    ['header.Idempotency-Key', 'does not apply to a batch', ['POST', '/v1/events/batch', '{}', keyed]],
    ['header.Content-Encoding', 'uncompressed', ['POST', '/v1/events', 'x', { 'content-encoding': 'gzip' }]],
    ['query.orgId', 'differs from body.orgId', ['POST', '/v1/events?orgId=a', '{"orgId":"b"}']],
    ['query.type', 'belongs in the body', ['POST', '/v1/events?type=a']],
    ['body.updateMask', 'unknown field', ['PATCH', '/v1/webhooks/wh_1', '{"updateMask":"url"}']],
    ['body.orgId', 'unknown field', ['DELETE', '/v1/webhooks/wh_1', '{"orgId":"a"}']],
    ['body', 'nested', ['POST', '/v1/events/batch', '['.repeat(2_000_000)]],
    ['path', 'percent escape', ['GET', '/v1/webhooks/%zz']],
  ])('%s: %s', (path, cause, request) => expectRefusal(request, path, cause));

  test('no value is echoed or logged', async () => {
    const answers = [
      await api.send('POST', '/v1/webhooks', '{"thin":"hunter2"}', { authorization: 'Bearer hunter2' }),
      await api.send('POST', '/v1/webhooks', '{"secret":hunter2}'),
      await api.send('GET', '/v1/events?since=hunter2'),
      await api.send('GET', '/hunter2?hunter2'),
      await api.send('GET', '/%hunter2?hunter2'),
    ];
    expect(answers.map(({ status }) => status)).toEqual([400, 400, 400, 404, 400]);
    expect(api.logLines.at(-1)).toContain('refused');
    expect([...answers.map(({ text }) => text), ...api.logLines].join()).not.toContain('hunter2');
  });

  test('any value in any field is forwarded or refused, never a 500', async () => {
    api.answer = () => ({
      org: {},
      webhook: {},
      eventType: {},
      recovery: {},
      event: {},
      delivery: {},
      operation: {},
      sending: {},
    });
    const targets = routes.flatMap((route) => [...route.body.fields.keys()].map((name) => ({ route, name })));
    const property = fc.asyncProperty(
      fc.constantFrom(...targets),
      fc.json(),
      async ({ route, name }, value) => {
        const path = route.template.replace(/\{\w+\}/, 'x');
        const { status } = await api.send(route.verb, path, `{"${name}":${value}}`);
        expect([route.status, 400]).toContain(status);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
