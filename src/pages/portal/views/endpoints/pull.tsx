import type { Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { nameOf } from '../../../shared/text/endpoint-name.js';
import { Card } from '../../../shared/ui/card.js';
import { CodeBlock } from '../../../shared/ui/code-block.js';
import { Confirm } from '../../../shared/ui/confirm.js';
import { DialogButton } from '../../../shared/ui/dialog.js';

function curl(id: string, verb: string, body: string): string {
  const { href } = new URL(`../v1/webhooks/${id}/${verb}`, location.href);
  return `curl '${href}' \\\n  -H "Authorization: Bearer $PULL_TOKEN" \\\n  -d '${body}'`;
}

export function Pull({ webhook }: { webhook: Webhook }) {
  const { client, can, showSecret } = useSession();

  async function replaceToken() {
    const { pullToken } = await client.rotatePullToken(webhook.id);
    showSecret({
      title: 'Pull token replaced',
      note: nameOf(webhook),
      purpose: 'You need it to pull and acknowledge messages.',
      values: { 'Pull token': pullToken },
    });
  }

  return (
    <>
      <Card
        title="How to pull"
        hint="Nothing is sent to this endpoint. Your code fetches its messages instead."
      >
        <p>
          First put your pull token in your shell, with <code>export PULL_TOKEN=hkq_…</code>. Then ask for
          messages. This waits up to 30 seconds for one. Each has a <code>receipt</code>, and the{' '}
          <code>headers</code> and <code>body</code> that you verify as under Signing.
        </p>
        <CodeBlock
          label="Pull"
          text={curl(webhook.id, 'pull', '{"max": 10, "waitSeconds": 30}')}
          wrap={false}
        />
        <p>
          Acknowledge each message within a minute, with its <code>receipt</code> in place of{' '}
          <code>RECEIPT</code>. Otherwise that attempt fails, and the message comes again for as long as it
          has retries left.
        </p>
        <CodeBlock
          label="Acknowledge"
          text={curl(webhook.id, 'ack', '{"receipts": ["RECEIPT"]}')}
          wrap={false}
        />
      </Card>
      <Card
        title="Pull token"
        hint="A token is shown only when it is made. If yours is lost or has leaked, replace it."
        actions={
          can.direct && (
            <DialogButton label="Replace token" title="Replace the pull token?">
              {(close) => (
                <Confirm
                  label="Replace"
                  kind="primary"
                  failure="The token was not replaced"
                  perform={replaceToken}
                  close={close}
                >
                  <p class="muted">
                    The current token stops working at once. Messages wait until you pull with the new one.
                  </p>
                </Confirm>
              )}
            </DialogButton>
          )
        }
      />
    </>
  );
}
