import type { NewSecret } from '../state/shelf.js';
import { CodeBlock } from '../ui/code-block.js';
import { Button } from '../ui/controls.js';
import { Notice } from '../ui/notice.js';
import { PageHeader } from '../ui/page-header.js';

export function SecretPage({ secret, onStored }: { secret: NewSecret; onStored: () => void }) {
  const { purpose = 'You need it to verify what you receive from us.' } = secret;
  const areSeveral = Object.keys(secret.values).length > 1;
  return (
    <main class="page">
      <div class="stack narrow">
        <PageHeader title={secret.title}>{secret.note}</PageHeader>
        <div class="card">
          <Notice tone="warn" title={`Copy ${areSeveral ? 'these secrets' : 'this secret'} now`}>
            {areSeveral ? 'They are' : 'It is'} shown only this once. {purpose}
          </Notice>
          {Object.entries(secret.values).map(([label, text]) => (
            <CodeBlock key={label} label={label} text={text} />
          ))}
          <div class="actions">
            <Button kind="primary" onClick={onStored}>
              I have stored the {areSeveral ? 'secrets' : 'secret'}
            </Button>
          </div>
        </div>
      </div>
    </main>
  );
}
