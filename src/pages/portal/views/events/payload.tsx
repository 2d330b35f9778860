import { useMemo, useState } from 'preact/hooks';
import { bodyFormatOf } from '../../../../rules/delivery/body-format.js';
import { textBeforeData } from '../../../../rules/delivery/envelope-head.js';
import { isTestEvent } from '../../../shared/rest/client.js';
import type { Delivery, EventSummary, SentFormat, StoredEvent, Webhook } from '../../../shared/rest/types.js';
import { plural } from '../../../shared/text/format.js';
import { Card } from '../../../shared/ui/card.js';
import { CodeBlock } from '../../../shared/ui/code-block.js';
import { Segments } from '../../../shared/ui/controls.js';
import { indent, longestIndented } from '../../text/indent.js';

const layouts = ['Exact', 'Indented'] as const;

type StoredFormat = Exclude<SentFormat, 'transformed' | 'cloudevents'>;

const formatHints: Record<StoredFormat, string> = {
  envelope: '',
  thin: 'In this form the event’s data is left out.',
  raw: 'In this form the event’s data is sent alone.',
};

function bodyOf(event: EventSummary, data: string, format: StoredFormat): string {
  if (format === 'raw') return data;
  const { id, type, timestamp } = event;
  const head = { id, type, timestamp: new Date(timestamp), test: isTestEvent(event) || undefined };
  return `${textBeforeData(head)}${format === 'thin' ? '{}' : data}}`;
}

function WithoutData({ event }: { event: StoredEvent }) {
  const hint = event.dataHidden
    ? 'This link does not show events’ data.'
    : 'This event’s data has been erased.';
  return <Card title="Payload" hint={hint} />;
}

/** The event in its envelope, which not every endpoint is sent. */
export function EventPayload({
  event,
  remark = 'An endpoint may be set to get it in another form.',
}: {
  event: StoredEvent;
  remark?: string;
}) {
  if (event.data === undefined) return <WithoutData event={event} />;
  return <Body label="Event" body={bodyOf(event, event.data, 'envelope')} remark={remark} />;
}

/** The body of a delivery's latest attempt or, before the first, the one that its endpoint would get now. */
export function SentPayload({
  event,
  delivery,
  webhook,
}: {
  event: StoredEvent;
  delivery: Delivery;
  webhook?: Webhook;
}) {
  if (event.data === undefined) return <WithoutData event={event} />;
  const { attempts } = delivery;
  const latest = attempts.at(-1);
  const format = latest ? latest.format : webhook && bodyFormatOf(webhook);
  if (!format) {
    const remark = latest && 'The form in which it was sent was not recorded, so this is the event itself.';
    return <EventPayload event={event} remark={remark} />;
  }
  if (format === 'cloudevents' || (format === 'thin' && webhook?.format === 'cloudevents'))
    return <EventPayload event={event} remark="This endpoint gets it as a CloudEvent." />;
  if (format !== 'transformed' && (latest ? latest.batchId : webhook?.batch))
    return (
      <Body label="Event" body={bodyOf(event, event.data, format)} remark="It is one item of a batch." />
    );
  if (format === 'transformed') {
    const remark =
      'The body that a transform makes is not stored, so it cannot be shown. This is the event itself.';
    return <EventPayload event={event} remark={remark} />;
  }
  const remarks = [
    !latest && 'As the endpoint is set up now.',
    attempts.some((attempt) => attempt.format !== format) && 'As in the latest attempt.',
    formatHints[format],
  ];
  return (
    <Body
      label={webhook?.destination ? 'Message body' : 'Request body'}
      body={bodyOf(event, event.data, format)}
      remark={remarks.filter(Boolean).join(' ')}
    />
  );
}

function Body({ label, body, remark }: { label: string; body: string; remark: string }) {
  const [layout, setLayout] = useState<(typeof layouts)[number]>('Exact');
  const shown = useMemo(() => (layout === 'Exact' ? body : indent(body)), [body, layout]);
  const size = useMemo(() => plural(new TextEncoder().encode(body).length, 'byte'), [body]);

  return (
    <Card
      title="Payload"
      hint={remark ? `${size}. ${remark}` : size}
      actions={
        body.length <= longestIndented && (
          <Segments label="Layout" options={layouts} value={layout} onChange={setLayout} />
        )
      }
    >
      <CodeBlock label={label} text={shown} wrap={layout === 'Exact'} />
    </Card>
  );
}
