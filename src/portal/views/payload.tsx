import { format } from 'jsonc-parser';
import { useMemo, useState } from 'preact/hooks';
import { textBeforeData } from '../../rules/envelope-head.js';
import { isTestEvent } from '../rest/client.js';
import type { StoredEvent } from '../rest/types.js';
import { plural } from '../text/format.js';
import { Card } from '../ui/card.js';
import { CodeBlock } from '../ui/code-block.js';
import { Segments } from '../ui/controls.js';

const layouts = ['Exact', 'Indented'] as const;
// Indenting deep data multiplies its size.
const longestIndented = 100_000;

function envelopeOf(event: StoredEvent): string {
  const { id, type, timestamp, data } = event;
  const head = { id, type, timestamp: new Date(timestamp), test: isTestEvent(event) || undefined };
  return `${textBeforeData(head)}${data}}`;
}

/** Changes whitespace alone. The library's own applyEdits takes quadratic time. */
function indent(text: string): string {
  let end = 0;
  const parts = format(text, undefined, { insertSpaces: true, tabSize: 2 }).map(
    ({ offset, length, content }) => {
      const kept = text.slice(end, offset);
      end = offset + length;
      return kept + content;
    },
  );
  return parts.join('') + text.slice(end);
}

export function Payload({ event, thin = false }: { event: StoredEvent; thin?: boolean }) {
  const [layout, setLayout] = useState<(typeof layouts)[number]>('Exact');
  const body = envelopeOf(thin ? { ...event, data: '{}' } : event);
  const shown = useMemo(() => (layout === 'Exact' ? body : indent(body)), [body, layout]);
  const size = useMemo(() => plural(new TextEncoder().encode(body).length, 'byte'), [body]);

  return (
    <Card
      title="Payload"
      hint={thin ? `${size}. This endpoint is set to get events without their data.` : size}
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
