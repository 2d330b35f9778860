import { useLayoutEffect, useRef } from 'preact/hooks';
import type { LeftChange, Shelf } from '../state/shelf.js';
import { Button } from '../ui/controls.js';
import { Notice, type Tone } from '../ui/notice.js';

function verdictOn({ outcome }: LeftChange): [tone: Tone, verdict: string, note?: string] {
  if (outcome === 'running') return ['warn', 'still under way', 'Closing or leaving does not call it back.'];
  if (outcome === 'done') return ['good', 'done'];
  if (!outcome.isUnconfirmed) return ['bad', 'not done', outcome.message];
  return [
    'bad',
    'it is not known whether this worked',
    'No answer has confirmed it. Check before you rely on it.',
  ];
}

/** Says what has become of each change that lost its dialog or view before the answer came. */
export function LeftChanges({ shelf }: { shelf: Shelf }) {
  const region = useRef<HTMLElement>(null);
  const changes = [...shelf.left];
  // A tall frame does not scroll, so sticking to its top would not keep a notice in sight.
  useLayoutEffect(() => {
    region.current?.scrollIntoView({ block: 'nearest' });
  }, [changes.length]);
  if (changes.length === 0) return null;

  return (
    <aside ref={region} class="left-changes stack" aria-label="Your changes">
      {changes.map((change, index) => {
        const [tone, verdict, note] = verdictOn(change);
        const dismiss = () => shelf.change(({ left }) => left.delete(change));
        return (
          <Notice
            key={index}
            tone={tone}
            title={`${change.name}: ${verdict}`}
            action={change.outcome !== 'running' && <Button onClick={dismiss}>Dismiss</Button>}
          >
            {note}
          </Notice>
        );
      })}
    </aside>
  );
}
