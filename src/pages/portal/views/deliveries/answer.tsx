// What a customer's server answered.
import type { Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useAction } from '../../../shared/state/use-action.js';
import { CodeBlock } from '../../../shared/ui/code-block.js';
import { Button } from '../../../shared/ui/controls.js';
import { Failure, Notice } from '../../../shared/ui/notice.js';

export function Answer({ body, isOpen }: { body: string; isOpen: boolean }) {
  if (!body) return <p class="hint">No body came with the answer.</p>;
  return (
    <details open={isOpen}>
      <summary>What your server said</summary>
      <CodeBlock label="Answer, up to 4 KiB" text={body} />
    </details>
  );
}

/** Stands where a refusal's body would have helped, and offers to keep the next one. */
export function KeepAnswers({ webhook }: { webhook: Webhook }) {
  const { client, can } = useSession();
  const keep = useAction(() => client.updateWebhook(webhook.id, { keepResponses: true }), 'Keep answers');
  if (!can.direct)
    return webhook.keepResponses && <p class="hint">This link cannot read what the server said.</p>;
  if (keep.result) {
    return (
      <Notice tone="good" title="Answers are kept from now on">
        Look again after the next attempt or test.
      </Notice>
    );
  }
  if (webhook.keepResponses) return <p class="hint">What your server said was not kept, or is no longer.</p>;
  return (
    <>
      <Notice
        tone="neutral"
        title="What your server said was not kept"
        action={
          <Button isBusy={keep.isBusy} onClick={keep.run}>
            Keep answers
          </Button>
        }
      >
        We can keep the first 4 KiB of its answers to tests and failed attempts, for up to 7 days.
      </Notice>
      <Failure title="Answers are still not kept" error={keep.error} />
    </>
  );
}
