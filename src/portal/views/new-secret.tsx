import { CodeBlock } from '../ui/code-block.js';
import { Notice } from '../ui/notice.js';

export function NewSecret({ secret }: { secret: string }) {
  return (
    <>
      <Notice tone="warn" title="Copy this secret now">
        It is shown only this once. Your server needs it to verify our requests.
      </Notice>
      <CodeBlock label="Signing secret" text={secret} />
    </>
  );
}
