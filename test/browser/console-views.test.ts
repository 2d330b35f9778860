import { expect, test } from '@jest/globals';
import { HOUR, MINUTE, startOfMinute } from '../../src/rules/time.js';
import { Minutes } from '../../src/store/reporting/minutes.js';
import { times } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';
import { until } from '../support/until.js';
import { press, screenshot, see, seriousViolations, useBrowser } from './browser.js';

const hookline = useHookline({ env: { HOOKLINE_RETRY_SCHEDULE: '1d', HOOKLINE_ORG_GRACE: '7d' } });
const open = useBrowser();

// Layout depends only on the width and contrast only on the scheme, so two looks cover both.
const looks = [
  { width: 1280, colorScheme: 'light' },
  { width: 320, colorScheme: 'dark' },
] as const;

/** A day of traffic with a bad spell in it. */
function sampleMinutes(now: Date) {
  return times(1440, (ago) => {
    const succeeded = Math.round(900 + 400 * Math.sin(ago / 229) + 60 * Math.sin(ago * 1.7));
    const meanDelayMs = 40 + 8 * Math.sin(ago / 3) + (ago > 500 && ago < 540 ? 160 : 0);
    return {
      start: startOfMinute(new Date(now.getTime() - ago * MINUTE)),
      succeeded,
      failed: ago < 18 ? 130 : Number(ago % 97 === 0),
      firstAttempts: succeeded,
      totalDelayMs: succeeded * meanDelayMs,
      maxDelayMs: meanDelayMs * 4,
    };
  });
}

async function stageViews(): Promise<Record<string, [url: string, shows: string, ...buttons: string[]]>> {
  const { admin, receiver, clock, db } = hookline;
  const longId = 'x'.repeat(255);
  await admin.ok('POST', '/v1/orgs', { id: longId, name: 'A long name '.repeat(15) });
  await admin.ok('POST', '/v1/orgs', { id: 'example-store', name: 'Example Store' });
  const [org, long] = [await admin.newKey('example-store'), await admin.newKey(longId)];
  const failing = await org.register(receiver.inbox(503));
  const gone = await long.register({ url: `${receiver.inbox(410).url}/${'a1b2c3'.repeat(100)}` });
  const event = await org.emit('invoice.paid', { id: 'in_1' }, { tags: ['order:1234', 't'.repeat(128)] });
  await long.emit('x'.repeat(200), {}, { tags: ['order:1234'] });
  await until(async () => (await org.webhook(failing)).failingSince && (await long.webhook(gone)).disabledAt);
  const [operation] = await Promise.all([
    admin.operate('resend', { orgId: org.orgId, tag: 'order:1234', since: new Date(Date.now() - HOUR) }),
    admin.ok('POST', `/v1/orgs/${longId}/pause`, { until: '2099-01-01T00:00:00Z' }),
    new Minutes(db).raiseTo(sampleMinutes(clock.now()), 'sample'),
  ]);
  await admin.deleteOrg((await admin.newOrg()).orgId);
  const { url } = await (await admin.newOperator()).newConsoleLink({ actor: 'on-call' });

  return {
    overview: [url, 'Last hour'],
    pause: [url, 'Without a time', 'Pause all sending'],
    trouble: [`${url}/trouble?state=disabled`, 'Answered 410 Gone'],
    orgs: [`${url}/find`, 'Kept until'],
    events: [`${url}/find?text=order:1234`, event.id],
    org: [`${url}/orgs/${longId}`, 'Success'],
    settings: [`${url}/orgs/example-store/settings`, 'Retry schedule'],
    event: [`${url}/orgs/example-store/events/${event.id}`, 'View delivery'],
    count: [`${url}/new-operation?action=erase&tag=order:1234`, '2 events matched', 'Count'],
    confirm: [`${url}/new-operation?action=cancel&tag=order:1234`, 'Yes, cancel', 'Count', 'Cancel 2 events'],
    operations: [`${url}/operations`, 'Only counted'],
    operation: [`${url}/operations/${operation.id}`, 'What it covers'],
    audit: [`${url}/audit`, 'org.pause'],
  };
}

test('every view fits a desktop and a phone, and axe finds no serious violation in light or dark', async () => {
  const page = await open('about:blank', { reducedMotion: 'reduce' });
  const problems: string[] = [];

  for (const [name, [url, shows, ...buttons]] of Object.entries(await stageViews())) {
    await page.goto('about:blank');
    await page.goto(url);
    for (const button of buttons) await press(page, button);
    await see(page, shows);
    await page.waitForSelector('.skeleton', { state: 'detached' });

    for (const { width, colorScheme } of looks) {
      await page.setViewportSize({ width, height: 720 });
      await page.emulateMedia({ colorScheme });
      await screenshot(page, `console-${width}-${name}`);
      await page.evaluate(() => document.querySelectorAll('details').forEach((each) => (each.open = true)));
      const isTooWide = await page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
      const found = await seriousViolations(page);
      if (isTooWide) found.push('too wide');
      problems.push(...found.map((problem) => `${name}, ${width} px: ${problem}`));
    }
  }
  expect(problems).toEqual([]);
});
