import { expect, test } from '@jest/globals';
import { judgeHealth } from '../../src/rules/delivery/endpoint-health.js';
import { withoutPeriod, withPeriod } from '../../src/rules/delivery/periods.js';
import { MINUTE } from '../../src/rules/time.js';
import { times } from '../support/expectations.js';

const at = (minute: number) => new Date(minute * MINUTE);
const failure = (minute) => ({
  outcome: { kind: 'rejected', statusCode: 500 },
  at: at(minute),
  wasLast: false,
});
const success = (minute) => ({ outcome: { kind: 'delivered' }, at: at(minute), wasLast: false });
const burst = (minute) => times(10, () => failure(minute));

test.each([
  ['a brief outage', [failure(0), failure(14.9), success(20)], []],
  ['15 minutes', [failure(0), failure(15), failure(59.9), success(70)], ['failing', 'recovered']],
  ['an hour', [0, 60, 61, 200].map(failure), ['failing', 'stillFailing']],
  ['rare attempts', [0, 5000, 10_000].map(failure), ['failing', 'stillFailing']],
  ['a breaker, then 15 minutes', [...burst(0), failure(15)], ['failing']],
  ['15 minutes, then a breaker', [failure(0), ...burst(15)], ['failing']],
  ['two outages', [...burst(0), success(1), failure(59), failure(74)], ['failing', 'recovered', 'failing']],
])('the news of %s', (_name, observations, news) => {
  expect(judgeHealth(undefined, observations).news).toEqual(news);
});

test('behind an open breaker, a new error is noted once a minute and a repeated error changes nothing', () => {
  const silence = (minute) => ({ ...failure(minute), outcome: { kind: 'unreachable', error: 'Timed out' } });
  const { health } = judgeHealth(
    undefined,
    times(10, () => silence(0)),
  );
  const refusal = (minute) => ({ ...failure(minute), outcome: { kind: 'rejected', error: 'Answered 500' } });
  expect(health?.lastFailure).toMatchObject({ error: 'Timed out', wasAnswered: false });
  expect(judgeHealth(health, [refusal(0.5), silence(5)]).health).toEqual(health);
  expect(judgeHealth(health, [refusal(1)]).health?.lastFailure).toMatchObject({ wasAnswered: true });
});

test('a breaker that an earlier version announced is not announced again', () => {
  const stored = { failingSince: at(0), failedAt: at(0), failures: 10, alarmed: true } as const;
  expect(judgeHealth(stored, [failure(20), failure(21), success(22)]).news).toEqual(['recovered']);
});

test('periods lose exactly what is removed, and keep all their time when there are too many', () => {
  const period = (since, until) => ({ since: at(since), until: at(until) });
  const two = [period(0, 4), period(6, 9)];
  expect(withoutPeriod(two, period(1, 2))).toEqual([period(0, 1), period(2, 4), period(6, 9)]);
  expect(withoutPeriod(two, period(3, 7))).toEqual([period(0, 3), period(7, 9)]);
  expect(withoutPeriod(two, period(0, 9))).toEqual([]);
  const many = times(12, (n) => period(2 * n, 2 * n + 1));
  expect(many.reduce((all, next) => withPeriod(all, next), [])).toEqual([period(0, 5), ...many.slice(3)]);
});
