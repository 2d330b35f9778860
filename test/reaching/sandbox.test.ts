import { afterAll, describe, expect, test } from '@jest/globals';
import { ThreadPool } from '../../src/concurrency/thread-pool.js';
import { runScript } from '../../src/transforms/tasks.js';
import { blocksOf, read } from '../examples/pages.js';
import { times } from '../support/expectations.js';

const pool = new ThreadPool((error) => expect(error).toBeUndefined());
afterAll(() => pool.close());

const scriptOf = (code) => `function transform(event) {\n${code}\n}`;
const envelopeOf = (data) =>
  `{"id":"evt_1","type":"invoice.paid","timestamp":"2027-01-01T00:00:00.000Z","data":${data}}`;
const runWhole = (script, data = '{}', org = 'a', terms = {}) =>
  runScript(pool, org, { script, envelope: envelopeOf(data) }, terms);
const run = (code, ...rest) => runWhole(scriptOf(code), ...rest);

test('a string is sent as it is, and anything else as JSON', async () => {
  const bodies = ['"a=\\0é😀"', 'event.data', '[1]', 'null', '0', '""'].map((body) =>
    run(`return { body: ${body} }`, '{"a": "\\u0000"}'),
  );
  expect((await Promise.all(bodies)).map(({ body }) => body)).toEqual([
    'a=\0é😀',
    '{"a":"\\u0000"}',
    '[1]',
    'null',
    '0',
    '',
  ]);
});

test('integers beyond 2^53 keep every digit, whichever way they pass', async () => {
  const data =
    '{"id":9007199254740993,"n":[-12345678901234567890123],"safe":9007199254740991,"text":"12345678901234567890 \\" 12345678901234567890"}';
  expect((await run('return { body: event.data }', data)).body).toBe(data);
  expect((await run('return { body: JSON.stringify(event.data) }', data)).body).toBe(data);
  const code =
    'const { id, safe } = event.data; return { body: [`#${id}`, id + 1n, typeof safe], headers: { "X-Id": id } }';
  expect(await run(code, data)).toEqual({
    body: '["#9007199254740993",9007199254740994,"number"]',
    headers: { 'X-Id': '9007199254740993' },
  });
});

test('the largest and the deepest event pass through', async () => {
  const large = JSON.stringify(times(17_000, (id) => ({ id, name: `item number ${id}`, isPaid: true })));
  for (const data of [large, '['.repeat(128) + ']'.repeat(128)])
    expect((await run('return { body: event.data }', data)).body).toBe(data);
});

test('a script has nothing of the host', async () => {
  const names = [
    'fetch',
    'require',
    'process',
    'setTimeout',
    'console',
    'std',
    'os',
    'WebAssembly',
    'Atomics',
  ];
  const code = `const scope = event.constructor.constructor('return this')(); return { body: ${JSON.stringify(names)}.filter((name) => name in scope) }`;
  expect((await run(code)).body).toBe('[]');
});

test('nothing is kept from one event to the next', async () => {
  const code =
    'const seen = [globalThis.left, {}.left]; globalThis.left = Object.prototype.left = 1; return { body: seen }';
  for (const org of ['a', 'a', 'b']) expect((await run(code, '{}', org)).body).toBe('[null,null]');
});

const TOO_SLOW = { problem: 'it ran for more than 100 ms' };
test.each([
  ['event.data.customer.name', { problem: "TypeError: cannot read property 'name' of undefined", line: 2 }],
  ['\n\nthrow new RangeError("no")', { problem: 'RangeError: no', line: 4 }],
  ['throw "x".repeat(1e6)', { problem: 'x'.repeat(300) }],
  ['return (;', { problem: expect.stringContaining('SyntaxError'), line: 2 }],
  ['return transform(event)', { problem: 'InternalError: stack overflow', line: 2 }],
  ['for (;;) try { for (;;); } catch {}', TOO_SLOW],
  ['/(a+)+$/.test("a".repeat(50) + "b")', TOO_SLOW],
  ['Array(2 ** 32 - 1).lastIndexOf(1)', TOO_SLOW],
  ['return { body: { toJSON() { for (;;); } } }', TOO_SLOW],
  ['throw { get message() { for (;;); } }', TOO_SLOW],
  [
    'const all = []; for (;;) all.push(new ArrayBuffer(2 ** 23))',
    { problem: 'it used more than 48 MB of memory' },
  ],
  ['return event', { problem: expect.stringContaining('must return an object with a body') }],
  ['return Promise.resolve({ body: 1 })', { problem: 'it must not be async' }],
  ['return { body: 1, headers: { A: [] } }', { problem: 'its headers must be an object of strings' }],
  ['return { body: "x".repeat(300000) }', { problem: expect.stringContaining('its body is over') }],
])('%j fails, and the next script runs', async (code, failure) => {
  expect(await run(code)).toMatchObject(failure);
  expect((await run('return { body: 1 }')).body).toBe('1');
});

test("an org's endless scripts hold up neither another org nor its own callers", async () => {
  let [ended, isWanted] = [0, true];
  const endless = times(100, () =>
    run('for (;;);', '{}', 'greedy', { isWanted: () => isWanted }).then(() => (ended += 1)),
  );
  await endless[0];
  await Promise.all([
    run('return { body: 1 }', '{}', 'other'),
    run('return { body: 1 }', '{}', 'greedy', { isAwaited: true }),
  ]);
  expect(ended).toBeLessThan(50);
  isWanted = false;
  await Promise.all(endless);
});

describe("the manual's examples keep an event's text as text, and within the tool's limit", () => {
  const [, slack, discord, teams] = blocksOf(read('docs/transforms.md'), 'js');
  const note = '<!channel> @everyone ``` & [a](b)';
  const messageOf = async (script, text = note) =>
    JSON.parse((await runWhole(script, `{"id":1152921506151679042,"note":${JSON.stringify(text)}}`)).body);
  const shown = `{\n  "id": 1152921506151679042,\n  "note": "${note}"\n}`;
  const long = '<'.repeat(100_000);

  test('Slack', async () => {
    expect(await messageOf(slack)).toEqual({
      text: 'invoice.paid',
      blocks: [
        { type: 'header', text: { type: 'plain_text', text: 'invoice.paid' } },
        { type: 'section', text: { type: 'plain_text', text: shown } },
      ],
    });
    expect((await messageOf(slack, long)).blocks[1].text.text).toHaveLength(3000);
  });

  test('Discord', async () => {
    expect(await messageOf(discord)).toEqual({
      content: `\`invoice.paid\`\n\`\`\`json\n${shown.replaceAll('`', '\\u0060')}\n\`\`\``,
      allowed_mentions: { parse: [] },
    });
    expect((await messageOf(discord, long)).content.length).toBeLessThanOrEqual(2000);
  });

  test('Teams', async () => {
    const lineOf = (text) => ({ type: 'RichTextBlock', inlines: [{ type: 'TextRun', text }] });
    expect(await messageOf(teams)).toMatchObject({
      type: 'message',
      attachments: [
        {
          contentType: 'application/vnd.microsoft.card.adaptive',
          content: { type: 'AdaptiveCard', body: [lineOf('invoice.paid'), lineOf(shown)] },
        },
      ],
    });
    expect(JSON.stringify(await messageOf(teams, long)).length).toBeLessThan(20_000);
  });
});
