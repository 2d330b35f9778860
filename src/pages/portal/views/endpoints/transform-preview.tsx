import { useRef, useState } from 'preact/hooks';
import { matchesEventType } from '../../../../rules/filter/event-types.js';
import { defaultTestType } from '../../../shared/rest/client.js';
import type { EventSummary, EventType, Preview, Sample, Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { refreshAll, useResource } from '../../../shared/state/use-resource.js';
import { formatTime } from '../../../shared/text/format.js';
import { Card } from '../../../shared/ui/card.js';
import { CodeBlock } from '../../../shared/ui/code-block.js';
import { Button, Field, Select } from '../../../shared/ui/controls.js';
import { Notice } from '../../../shared/ui/notice.js';
import { Loaded } from '../../../shared/ui/states.js';
import { useSettled } from '../../state/use-settled.js';
import { indent } from '../../text/indent.js';

interface Props {
  webhook: Webhook;
  script: string;
  showLine: (line: number) => void;
}

export function TransformPreview(props: Props) {
  const { client } = useSession();
  const samples = useResource(() => Promise.all([client.listEventTypes(), client.listEvents({})]), []);
  return (
    <Card title="Preview" hint="It follows what you type, and sends nothing to the endpoint.">
      <Loaded resource={samples}>
        {([catalog, { events }]) => <SampleChoice {...props} catalog={catalog} events={events} />}
      </Loaded>
    </Card>
  );
}

function SampleChoice({
  catalog,
  events,
  ...props
}: Props & { catalog: EventType[]; events: EventSummary[] }) {
  const { eventTypes, thin } = props.webhook;
  // As they first were, so that newer events do not push the chosen one off the list.
  const [offers] = useState(() => {
    const all = [
      ...catalog
        .filter(({ example }) => example !== undefined)
        .map(({ name }) => ({ type: name, label: `Example of ${name}`, sample: { eventType: name } })),
      ...events
        .filter(({ erasedAt }) => !erasedAt)
        .map(({ id, type, createdAt }) => ({
          type,
          label: `${type}, ${formatTime(createdAt, 'second')}`,
          sample: { eventId: id },
        })),
    ];
    return [
      ...all.filter(({ type }) => matchesEventType(eventTypes, type)),
      { label: 'A test event', sample: { eventType: defaultTestType } },
    ];
  });
  const [chosen, setChosen] = useState('0');
  const [eventId, setEventId] = useState('');
  const offer = offers[Number(chosen)];
  const typed = eventId.trim() ? { eventId: eventId.trim() } : undefined;
  const wanted = { script: props.script, sample: offer?.sample ?? typed };
  const settled = useSettled(wanted);
  const { script, sample } = settled;
  const labels = [...offers.map(({ label }) => label), 'Another event, by its ID'];

  return (
    <>
      <Select
        label="Try it on"
        options={labels.map((label, index) => [String(index), label])}
        value={chosen}
        onChange={setChosen}
      />
      {!offer && <Field label="Event ID" placeholder="evt_…" value={eventId} onChange={setEventId} />}
      {sample &&
        (thin ? (
          <p class="hint">This endpoint gets events without their data.</p>
        ) : (
          <SampleData sample={sample} catalog={catalog} />
        ))}
      {sample && script.trim() ? (
        <LivePreview
          {...props}
          script={script}
          sample={sample}
          isBehind={JSON.stringify(wanted) !== JSON.stringify(settled)}
        />
      ) : (
        <p class="muted">{sample ? 'Write a script' : 'Enter an event’s ID'} to see the result.</p>
      )}
    </>
  );
}

function SampleData({ sample, catalog }: { sample: Sample; catalog: EventType[] }) {
  const { client } = useSession();
  const { value: data } = useResource(async () => {
    if ('eventId' in sample) return (await client.getEvent(sample.eventId)).data;
    return catalog.find(({ name }) => name === sample.eventType)?.example ?? '{}';
  }, [sample]);
  return (
    data !== undefined && (
      <details>
        <summary>The data that it is given</summary>
        <CodeBlock label="event.data" text={indent(data)} wrap={false} />
      </details>
    )
  );
}

function LivePreview({
  webhook,
  script,
  sample,
  isBehind,
  showLine,
}: Props & { sample: Sample; isBehind: boolean }) {
  const { client } = useSession();
  const { thin } = webhook;
  const { value, error } = useResource(
    () => client.previewTransform(script, sample, thin),
    [script, sample, thin],
  );
  // The last result stays while the next is made, so that the page does not jump at every pause in typing.
  const shown = useRef<Preview | undefined>(undefined);
  if (value ?? error) shown.current = value;

  if (error) {
    return (
      <Notice
        tone="warn"
        title="There is no preview"
        action={<Button onClick={refreshAll}>Try again</Button>}
      >
        {error.code === 'not_found' ? 'No event has this ID.' : error.message}
      </Notice>
    );
  }
  return (
    <div class="stack" aria-busy={!value}>
      {shown.current && <Result {...shown.current} webhook={webhook} showLine={showLine} />}
      <p class="hint">{value && !isBehind ? 'Up to date.' : 'Running…'}</p>
    </div>
  );
}

function Result({ body = '', headers, error, webhook, showLine }: Preview & Omit<Props, 'script'>) {
  if (error) {
    const line = Number(/^[^:]* on line (\d+):/.exec(error)?.[1]);
    const goThere = line > 0 && <Button onClick={() => showLine(line)}>Go to line {line}</Button>;
    return (
      <Notice tone="warn" title="This event would not be sent" action={goThere}>
        {error}
      </Notice>
    );
  }
  const stored = [...Object.keys(webhook.headers), ...(webhook.auth ? ['authorization'] : [])];
  const replaced = Object.keys(headers).filter((name) =>
    stored.some((each) => each.toLowerCase() === name.toLowerCase()),
  );
  const lines = Object.entries(headers)
    .filter(([name]) => !replaced.includes(name))
    .map(([name, value]) => `${name}: ${value}`);
  return (
    <>
      <CodeBlock label="Body" text={body} />
      {lines.length > 0 && <CodeBlock label="Headers that it sets" text={lines.join('\n')} />}
      {replaced.length > 0 && (
        <p class="field-warning">
          The endpoint’s own settings replace what the script sets for {replaced.join(', ')}.
        </p>
      )}
    </>
  );
}
