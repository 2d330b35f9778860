import { timestampMs } from '@bufbuild/protobuf/wkt';
import { describe, expect, test } from '@jest/globals';
import { InvalidArgumentError } from 'commander';
import fc from 'fast-check';
import { futureTime, pastTime, seconds, time } from '../../src/cli/input/values.js';
import { readTime, restorePlus } from '../../src/gateway/read-time.js';
import { Refusal } from '../../src/rules/errors.js';
import { DAY, HOUR, MINUTE, parseDuration, SECOND } from '../../src/rules/time.js';

const pad = (number, length = 2) => String(number).padStart(length, '0');

/** Times with every field up to just past its range. `expected` is undefined for one that does not exist. */
const writtenTime = fc
  .record({
    year: fc.oneof(fc.integer({ min: 2, max: 9998 }), fc.constantFrom(99, 1900, 1969, 2000, 2024)),
    month: fc.nat(13),
    day: fc.oneof(fc.nat(32), fc.integer({ min: 28, max: 31 })),
    hour: fc.oneof({ arbitrary: fc.nat(23), weight: 9 }, fc.constant(25)),
    minute: fc.nat(60),
    second: fc.nat(60),
    fraction: fc.string({ unit: fc.constantFrom(...'0159'), maxLength: 12 }),
    sign: fc.constantFrom('+', '-'),
    zoneHours: fc.nat(24),
    zoneMinutes: fc.constantFrom(0, 30, 59, 60),
    colon: fc.constantFrom(':', ''),
  })
  .map(({ year, month, day, hour, minute, second, fraction, sign, zoneHours, zoneMinutes, colon }) => {
    const clock = `${pad(hour)}:${pad(minute)}:${pad(second)}${fraction && `.${fraction}`}`;
    const zone = `${sign}${pad(zoneHours)}${colon}${pad(zoneMinutes)}`;
    const midnight = new Date(new Date(0).setUTCFullYear(year, month - 1, day));
    const exists =
      midnight.getUTCMonth() === month - 1 &&
      Math.max(hour, zoneHours) < 24 &&
      Math.max(minute, second, zoneMinutes) < 60;
    const sinceMidnight =
      hour * HOUR + minute * MINUTE + second * SECOND + Number(fraction.padEnd(3, '0').slice(0, 3));
    const offset = Number(`${sign}1`) * (zoneHours * HOUR + zoneMinutes * MINUTE);
    return {
      text: `${pad(year, 4)}-${pad(month)}-${pad(day)}T${clock}${zone}`,
      expected: exists ? midnight.getTime() + sinceMidnight - offset : undefined,
    };
  });

const piece = fc.constantFrom(...'0129-+:.,TZ smhd\n', 'UTC', '2024-02-', '9'.repeat(7), '9'.repeat(400));
const anyText = fc.oneof(
  fc.string({ unit: piece, maxLength: 5 }),
  fc.string({ unit: 'binary' }),
  fc
    .tuple(writtenTime, fc.nat(35), fc.nat(20), fc.option(piece))
    .map(([{ text }, at, cut, insert]) => text.slice(0, at) + (insert ?? '') + text.slice(at + cut)),
);

/** Undefined for a refusal of the given class. Any other error is thrown on. */
const orRefusal = (refusal, read) => (text) => {
  try {
    return read(text);
  } catch (error) {
    if (error instanceof refusal) return undefined;
    throw error;
  }
};

const inBody = orRefusal(Refusal, (text) => timestampMs(readTime(text, 'since')));
const inQuery = (text) => inBody(restorePlus(text.replace('+', ' ')));
const asArgument = (read) => orRefusal(InvalidArgumentError, (text) => Number(read(text)));

describe.each([
  ['in a body', inBody],
  ['in a query', inQuery],
  ['as an argument', asArgument(time)],
  ['as an argument that may be a past distance', asArgument(pastTime)],
  ['as an argument that may be a future distance', asArgument(futureTime)],
])('a time %s', (_, read) => {
  test('is read as the calendar has it, or refused if it does not exist', () => {
    fc.assert(
      fc.property(writtenTime, ({ text, expected }) => read(text) === expected),
      { seed: 1, numRuns: 600 },
    );
  });

  test('is a valid time or a refusal, whatever the text', () => {
    fc.assert(
      fc.property(anyText, (text) => !Number.isNaN(new Date(read(text) ?? 0).getTime())),
      { seed: 2, numRuns: 600 },
    );
  });
});

test('a time in a query may have any number of decimals', () => {
  expect(inQuery('2030-01-31T10:30:00.0009000000+01:00')).toBe(Date.UTC(2030, 0, 31, 9, 30));
});

describe.each([
  ['in a setting', parseDuration, 1],
  ['as an argument', asArgument(seconds), SECOND],
])('a duration %s', (_, read, unitMs) => {
  const units = { s: SECOND, m: MINUTE, h: HOUR, d: DAY };

  test('is its amount times its unit', () => {
    fc.assert(
      fc.property(fc.nat(9_999_999), fc.constantFrom(...Object.keys(units)), (amount, unit) => {
        expect(read(`${amount}${unit}`) * unitMs).toBe(amount * units[unit]);
      }),
      { seed: 3, numRuns: 200 },
    );
  });

  test('is a whole number or a refusal, whatever the text', () => {
    const withUnit = fc
      .tuple(anyText, fc.constantFrom('', 'ms', 'd', 'constructor'))
      .map((parts) => parts.join(''));
    fc.assert(
      fc.property(withUnit, (text) => Number.isSafeInteger(read(text) ?? 0)),
      { seed: 4, numRuns: 1500 },
    );
  });
});
