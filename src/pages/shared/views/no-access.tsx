import { valueAt } from '../state/paths.js';
import type { KeptForm } from '../state/shelf.js';
import { labelOf } from '../text/refusals.js';
import { CodeBlock } from '../ui/code-block.js';
import { Icon } from '../ui/icon.js';
import { Notice } from '../ui/notice.js';

const texts = {
  expired: ['This link has expired', 'Links to this page work for a limited time.'],
  withdrawn: ['This link has been withdrawn', 'The access that it was made with has ended.'],
  incomplete: [
    'This link is incomplete',
    'The part that signs you in is missing. A copy of this page’s address never has it.',
  ],
  foreign: [
    'This is not a link to this page',
    'What came after the # was not used. It may be cut short, or be a key, which never belongs in a browser.',
  ],
};

export type NoAccessReason = keyof typeof texts;

interface Props {
  reason: NoAccessReason;
  remedy: string;
  unsaved?: KeptForm[];
}

export function NoAccess({ reason, remedy, unsaved = [] }: Props) {
  const [title, cause] = texts[reason];
  return (
    <main class="empty whole-page" aria-live="polite">
      <span class="emblem">
        <Icon name={reason === 'expired' ? 'clock' : 'alert'} />
      </span>
      <h1>{title}</h1>
      <p>
        {cause} {remedy}
      </p>
      {unsaved.length > 0 && <Unsaved forms={unsaved} />}
    </main>
  );
}

function Unsaved({ forms }: { forms: KeptForm[] }) {
  const written = forms.flatMap(({ draft, copyable }) =>
    copyable.map((path) => ({
      label: labelOf(path),
      text: valueAt(draft.changes, path) as string | undefined,
    })),
  );
  return (
    <div class="unsaved stack narrow">
      <Notice tone="warn" title="You have edits that were not saved">
        Still to do: {forms.map(({ name }) => `“${name}”`).join(', ')}. They are kept until you leave or
        reload this page.
      </Notice>
      {written.map(({ label, text }, index) => text && <CodeBlock key={index} label={label} text={text} />)}
    </div>
  );
}
