import { DAY } from '../../../rules/time.js';
import type { OrgSettings, UsageDay } from '../../shared/rest/types.js';
import { useSession } from '../../shared/state/session.js';
import { useResource } from '../../shared/state/use-resource.js';
import { formatBytes, formatCount, plural } from '../../shared/text/format.js';
import { Card, Facts } from '../../shared/ui/card.js';
import { PageHeader } from '../../shared/ui/page-header.js';
import { Loaded } from '../../shared/ui/states.js';

const daysShown = 30;

export function Usage() {
  const { client, caller } = useSession();
  const usage = useResource(
    () => client.listUsage(new Date((Math.floor(Date.now() / DAY) - daysShown + 1) * DAY).toISOString()),
    [],
    () => 60_000,
  );
  return (
    <>
      <PageHeader title="Usage">What your account has been sent, and its limits.</PageHeader>
      {caller.settings && <Limits settings={caller.settings} />}
      <Card
        title={`The last ${daysShown} days`}
        hint="By UTC day. A delivery counts once, however often it is tried."
      >
        <Loaded resource={usage}>
          {(days) =>
            days.length > 0 ? <Days days={days} /> : <p class="muted">There have been no events.</p>
          }
        </Loaded>
      </Card>
    </>
  );
}

const units: Record<string, string> = { s: 'second', m: 'minute', h: 'hour', d: 'day' };

/** A duration as the settings have it, such as `90d`. */
function inWords(duration: string): string {
  const [, count, unit = ''] = /^(\d+)([smhd])$/.exec(duration.trim()) ?? [];
  return count ? plural(Number(count), units[unit] ?? unit) : duration;
}

function Limits({
  settings: { maxEndpoints, retrySchedule, retention, emitsPerSecond },
}: {
  settings: OrgSettings;
}) {
  const { client } = useSession();
  const webhooks = useResource(() => client.listWebhooks(), []).value;
  const active = webhooks ? formatCount(webhooks.filter(({ status }) => status === 'active').length) : '…';
  return (
    <Card title="Limits" hint="Ask us if you need others.">
      <Facts
        of={{
          'Active endpoints': maxEndpoints && `${active} of ${formatCount(maxEndpoints)}`,
          'Events are kept for': retention && inWords(retention),
          'Waits between attempts': retrySchedule?.split(',').map(inWords).join(', '),
          'New events': emitsPerSecond ? `Up to ${plural(emitsPerSecond, 'event')} a second` : 'No limit',
        }}
      />
    </Card>
  );
}

const formatDay = (day: string) =>
  new Date(day).toLocaleDateString(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });

function Days({ days }: { days: UsageDay[] }) {
  const sum = (part: 'events' | 'deliveries' | 'bytes') => days.reduce((total, day) => total + day[part], 0);
  return (
    <>
      <Facts
        class="figures"
        of={{
          Events: formatCount(sum('events')),
          Deliveries: formatCount(sum('deliveries')),
          Data: formatBytes(sum('bytes')),
        }}
      />
      <table class="numbers">
        <thead>
          <tr>
            <th>Day</th>
            <th class="numeric">Events</th>
            <th class="numeric">Deliveries</th>
            <th class="numeric">Data</th>
          </tr>
        </thead>
        <tbody>
          {days.map(({ day, events, deliveries, bytes }) => (
            <tr key={day}>
              <td>
                <time dateTime={day}>{formatDay(day)}</time>
              </td>
              <td class="numeric">{formatCount(events)}</td>
              <td class="numeric">{formatCount(deliveries)}</td>
              <td class="numeric">{formatBytes(bytes)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
