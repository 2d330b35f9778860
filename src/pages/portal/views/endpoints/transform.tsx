import { useRef, useState } from 'preact/hooks';
import { refusal } from '../../../shared/rest/request.js';
import type { Webhook, WebhookChanges } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useEditor } from '../../../shared/state/use-editor.js';
import { Card } from '../../../shared/ui/card.js';
import { Clashes } from '../../../shared/ui/clashes.js';
import { CodeBlock } from '../../../shared/ui/code-block.js';
import { Confirm } from '../../../shared/ui/confirm.js';
import { Button, Choice, TextArea } from '../../../shared/ui/controls.js';
import { DialogButton } from '../../../shared/ui/dialog.js';
import { Form, otherError } from '../../../shared/ui/form.js';
import { Failure, Notice } from '../../../shared/ui/notice.js';
import { SaveState } from '../../../shared/ui/save-state.js';
import { useEditedWebhook } from '../../state/use-edited-webhook.js';
import { TransformPreview } from './transform-preview.js';

const purpose = 'JavaScript that makes the body, if you need a shape of your own.';

const template = `function transform(event) {
  // event has id, type, timestamp and data.
  return {
    body: { kind: event.type, details: event.data },
    headers: {},
  };
}
`;

export function Transform({ webhook }: { webhook: Webhook }) {
  if (useSession().can.direct) return <TransformEditor webhook={webhook} />;
  return (
    <Card title="Transform" hint={purpose}>
      <CodeBlock label="Script" text={webhook.transform ?? ''} wrap={false} />
    </Card>
  );
}

function selectLine(area: HTMLTextAreaElement, line: number) {
  const lines = area.value.split('\n');
  const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
  area.focus();
  area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  area.scrollTop = (line - 3) * parseFloat(getComputedStyle(area).lineHeight);
}

const valuesOf = ({ transform = '' }: Webhook) => ({ transform });

function TransformEditor({ webhook: polled }: { webhook: Webhook }) {
  const { webhook, reload, update, save } = useEditedWebhook(polled);
  const area = useRef<HTMLTextAreaElement>(null);
  const hasFormat = webhook.format !== 'envelope';
  const editor = useEditor({
    key: `${webhook.id}/transform`,
    name: 'Save the transform',
    copyable: ['transform'],
    stored: valuesOf(webhook),
    reload: async () => valuesOf(await reload()),
    async save(changes, { transform }) {
      if (!transform.trim()) throw refusal(['transform'], 'Write a script first.');
      // The API refuses a transform beside another format.
      if (changes.transform) await save({ transform, format: hasFormat ? 'envelope' : undefined });
    },
  });
  const script = editor.bind('transform');

  async function remove(changes: WebhookChanges) {
    await update(changes);
    editor.discard();
  }

  return (
    <div class="columns">
      <Card
        title="Transform"
        hint={purpose}
        actions={
          webhook.transform !== undefined && (
            <DialogButton label="Remove transform" kind="danger" title="Remove the transform?">
              {(close) => <Removal isThin={webhook.thin} remove={remove} close={close} />}
            </DialogButton>
          )
        }
      >
        <Form error={editor.error} onSubmit={editor.submit}>
          {webhook.batch && (
            <Notice tone="warn" title="This endpoint gets batches">
              A transform cannot be saved until you switch those off under Settings.
            </Notice>
          )}
          {hasFormat && (
            <Notice
              tone="neutral"
              title={`This endpoint gets ${webhook.format === 'raw' ? 'the event’s data alone' : 'CloudEvents'}`}
            >
              A transform takes the place of that, and finds the data in <code>event.data</code>.
            </Notice>
          )}
          <TextArea
            label="Script"
            rows={16}
            areaRef={area}
            hint="Define transform(event), and return a body and any headers. It has no network and 100 ms. Keep secrets out: anyone who can open this page can read it."
            {...script}
          />
          <Clashes editor={editor} />
          <Failure title="The transform was not saved" error={otherError(editor.error, ['transform'])} />
          <div class="actions">
            <Button kind="primary" isBusy={editor.isBusy}>
              Save transform
            </Button>
            {!script.value.trim() && (
              <Button
                onClick={() => {
                  script.onChange(template);
                  area.current?.focus();
                }}
              >
                Start from a template
              </Button>
            )}
            {(script.value || editor.isEdited) && <SaveState editor={editor} />}
          </div>
        </Form>
      </Card>
      <TransformPreview
        webhook={webhook}
        script={script.value}
        showLine={(line) => area.current && selectLine(area.current, line)}
      />
    </div>
  );
}

interface RemovalProps {
  isThin: boolean;
  remove: (changes: WebhookChanges) => Promise<unknown>;
  close: () => void;
}

function Removal({ isThin, remove, close }: RemovalProps) {
  const [isRaw, setRaw] = useState(false);
  const perform = () => remove({ transform: null, format: isRaw ? 'raw' : undefined });
  return (
    <Confirm label="Remove" kind="danger" failure="It was not removed" perform={perform} close={close}>
      <p class="muted">
        From now on the body is the event itself{isThin && ', without its data'}, also in retries.
      </p>
      {!isThin && <Choice label="Send only the event’s data instead" checked={isRaw} onChange={setRaw} />}
    </Confirm>
  );
}
