import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { isPublicAddress } from '../../src/rules/address-policy.js';
import { judgeUrl } from '../../src/rules/url-policy.js';

const judge = (url, ...origins) => judgeUrl(url, new Set(origins));
const verdict = (url, ...origins) => ('target' in judge(url, ...origins) ? 'accept' : 'refuse');

const rows = readFileSync(new URL('../fixtures/urls.tsv', import.meta.url), 'utf8')
  .split('\n')
  .filter((line) => line && !line.startsWith('#'))
  .map((line) => line.split('\t'));

test.each(rows)('%s %s (%s)', (expected, url) => {
  expect(verdict(JSON.parse(url))).toBe(expected);
});

test.each([
  'https:example.com',
  'https:/example.com',
  'https:///example.com',
  'https://@example.com',
  'https://a..example.com',
  'https://example.com..',
  'https://-a.example.com',
  'https://*.example.com',
  `https://${'a'.repeat(64)}.example.com`,
  'https://hooks.test',
  'https://hooks.onion',
  'https://example.com/\ud800',
  'https://example.com/'.padEnd(4097, 'a'),
])('refuses further URL %#', (url) => {
  expect(verdict(url)).toBe('refuse');
});

test.each([
  ['', '/'],
  ['?a=1#b', '/?a=1'],
  ['/a/?', '/a/?'],
  ['//a/../%2e/./b', '//a/../%2e/./b'],
  ['/{a}?q=\'"<%zz%2f', '/{a}?q=\'"<%zz%2f'],
  ['/é?😀', '/%C3%A9?%F0%9F%98%80'],
])('requests %j as %j', (written, path) => {
  expect(judge(`https://example.com${written}`).target.path).toBe(path);
});

test('an allowed origin relaxes the destination rules for that origin alone', () => {
  const origin = 'http://localhost:9000';
  expect(judge('HTTP://LocalHost:9000/a', origin)).toEqual({
    target: { origin, secure: false, host: 'localhost', port: 9000, path: '/a', trusted: true },
  });
  const others = [
    'http://localhost:9001',
    'https://localhost:9000',
    'http://127.0.0.1:9000',
    'http://u@localhost:9000',
  ];
  for (const url of [...others, `${origin}/a b`, `${origin}/a\\b`, `${origin}/`.padEnd(4097, 'a')]) {
    expect(verdict(url, origin)).toBe('refuse');
  }
});

test('judges DNS answers, looking inside a DNS64 one', () => {
  expect(['11.0.0.1', '2606:4700::1', '64:ff9b::b00:1'].filter((ip) => !isPublicAddress(ip))).toEqual([]);
  const refused = [
    '64:ff9b::a00:1',
    '64:ff9b:1::b00:1',
    '::ffff:11.0.0.1',
    '2606:4700::1%eth0',
    '224.0.0.1',
    '11.1',
    '',
  ];
  expect(refused.filter(isPublicAddress)).toEqual([]);
});

test('refuses a private address in every written form', () => {
  const octet = fc.nat(255);
  const prefix = fc.oneof(
    fc.tuple(fc.constantFrom(0, 10, 127), octet),
    fc.tuple(fc.constant(172), fc.integer({ min: 16, max: 31 })),
    fc.constantFrom([192, 168], [169, 254]),
  );
  fc.assert(
    fc.property(prefix, octet, octet, ([a, b], c, d) => {
      const dotted = (write) => [a, b, c, d].map(write).join('.');
      return [
        dotted(String),
        dotted((n) => `0x${n.toString(16)}`),
        dotted((n) => `0${n.toString(8)}`),
        `${a}.${b}.${c * 256 + d}.`,
        ((a * 256 + b) * 256 + c) * 256 + d,
        ...['::', '::ffff:', '64:ff9b::'].map((v6) => `[${v6}${dotted(String)}]`),
      ].every((host) => /public address/.test(judge(`https://${host}/`).refusal));
    }),
    { seed: 5, numRuns: 300 },
  );
});

test('whatever passes is https on 443, with the host that a browser would read and a sendable path', () => {
  const piece = fc.constantFrom(
    ...'/\\@:?#.%[] \té。',
    'a.com',
    'a.com',
    '443',
    '80',
    '%2f',
    '127.1',
    '\udc00',
  );
  fc.assert(
    fc.property(
      fc.constantFrom('', 'a.com', 'a.com/'),
      fc.array(piece, { maxLength: 5 }),
      (start, pieces) => {
        const raw = `https://${start}${pieces.join('')}`;
        const { target } = judge(raw);
        if (!target) return;
        const url = new URL(raw);
        expect([url.username, url.password, url.port, target.port]).toEqual(['', '', '', 443]);
        expect(target.host).toBe(url.hostname.replace(/\.$/, ''));
        expect(target.path).toMatch(/^\/[!"$-~]*$/);
      },
    ),
    { seed: 6, numRuns: 2000 },
  );
});
