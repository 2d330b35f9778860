import type { NewSecret } from '../state/new-secrets.js';
import { CodeBlock } from '../ui/code-block.js';
import { Button } from '../ui/controls.js';
import { Notice } from '../ui/notice.js';
import { PageHeader } from '../ui/page-header.js';

export function SecretPage({ secret, onStored }: { secret: NewSecret; onStored: () => void }) {
  return (
    <main class="page">
      <div class="stack narrow">
        <PageHeader title={secret.title}>{secret.note}</PageHeader>
        <div class="card">
          <Notice tone="warn" title="Copy this secret now">
            It is shown only this once. You need it to verify what you receive from us.
          </Notice>
          {Object.entries(secret.values).map(([label, text]) => (
            <CodeBlock key={label} label={label} text={text} />
          ))}
          <div class="actions">
            <Button kind="primary" onClick={onStored}>
              I have stored the secret
            </Button>
          </div>
        </div>
      </div>
    </main>
  );
}
