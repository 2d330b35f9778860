import { format as layoutEdits } from 'jsonc-parser';
import { useMemo, useState } from 'preact/hooks';
import { textBeforeData } from '../../rules/envelope-head.js';
import { isTestEvent } from '../rest/client.js';
import type { EventSummary, SentFormat, StoredEvent } from '../rest/types.js';
import { plural } from '../text/format.js';
import { Card } from '../ui/card.js';
import { CodeBlock } from '../ui/code-block.js';
import { Segments } from '../ui/controls.js';

const layouts = ['Exact', 'Indented'] as const;
// Indenting deep data multiplies its size.
const longestIndented = 100_000;

type StoredFormat = Exclude<SentFormat, 'transformed'>;

const formatHints: Record<StoredFormat, string> = {
  envelope: '',
  thin: '. In this form the event’s data is left out.',
  raw: '. In this form the event’s data is sent alone.',
};

function bodyOf(event: EventSummary, data: string, format: StoredFormat): string {
  if (format === 'raw') return data;
  const { id, type, timestamp } = event;
  const head = { id, type, timestamp: new Date(timestamp), test: isTestEvent(event) || undefined };
  return `${textBeforeData(head)}${format === 'thin' ? '{}' : data}}`;
}

/** Changes whitespace alone. The library's own applyEdits takes quadratic time. */
function indent(text: string): string {
  let end = 0;
  const parts = layoutEdits(text, undefined, { insertSpaces: true, tabSize: 2 }).map(
    ({ offset, length, content }) => {
      const kept = text.slice(end, offset);
      end = offset + length;
      return kept + content;
    },
  );
  return parts.join('') + text.slice(end);
}

/** With no `format` it shows the envelope, which not every endpoint is sent. */
export function Payload({ event, format }: { event: StoredEvent; format?: SentFormat }) {
  if (event.data === undefined) return <Card title="Payload" hint="This event’s data has been erased." />;
  if (format === 'transformed') {
    return (
      <Card
        title="Payload"
        hint="This endpoint’s transform makes the body for each attempt. Its result is not stored, so it cannot be shown."
      />
    );
  }
  const remark = format
    ? formatHints[format]
    : '. An endpoint may be set to get the data alone, or none of it.';
  return <Body body={bodyOf(event, event.data, format ?? 'envelope')} remark={remark} />;
}

function Body({ body, remark }: { body: string; remark: string }) {
  const [layout, setLayout] = useState<(typeof layouts)[number]>('Exact');
  const shown = useMemo(() => (layout === 'Exact' ? body : indent(body)), [body, layout]);
  const size = useMemo(() => plural(new TextEncoder().encode(body).length, 'byte'), [body]);

  return (
    <Card
      title="Payload"
      hint={size + remark}
      actions={
        body.length <= longestIndented && (
          <Segments label="Layout" options={layouts} value={layout} onChange={setLayout} />
        )
      }
    >
      <CodeBlock label="Request body" text={shown} wrap={layout === 'Exact'} />
    </Card>
  );
}
