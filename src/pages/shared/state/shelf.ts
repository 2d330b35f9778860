// What must outlive the view that it began in, and its link's end or renewal. It is all in memory alone.
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { RequestError } from '../rest/request.js';
import type { Caller } from '../rest/types.js';
import type { Draft } from './draft.js';
import { useRedraw } from './use-redraw.js';

/** Something that the server tells only once. */
export interface NewSecret {
  title: string;
  note: string;
  /** What it is needed for, unless that is to verify signatures. */
  purpose?: string;
  /** What to copy, by its label. */
  values: Record<string, string>;
}

/** A change whose dialog or view went before the answer came. */
export interface LeftChange {
  name: string;
  outcome: 'running' | 'done' | RequestError;
}

export interface KeptForm {
  name: string;
  draft: Draft<object>;
  /** The fields that are long to write again, and hold no secret. */
  copyable: string[];
}

const isUnsaved = ({ draft }: KeptForm) => Object.keys(draft.changes).length > 0;

export class Shelf {
  readonly secrets = new Set<NewSecret>();
  /** The changes that are under way, whether or not they have been left. */
  readonly running = new Set<LeftChange>();
  readonly left = new Set<LeftChange>();
  /** By keys such as `wh_…/settings`. */
  readonly forms = new Map<string, KeptForm>();

  constructor(
    readonly owner: string,
    private readonly redraw: () => void,
  ) {}

  /** Makes a change that the page must show. */
  change(edit: (shelf: Shelf) => unknown): void {
    edit(this);
    this.redraw();
  }

  /** The forms with edits that are not saved, among those whose key starts so. */
  unsaved(prefix = ''): KeptForm[] {
    return [...this.forms].flatMap(([key, form]) => (key.startsWith(prefix) && isUnsaved(form) ? form : []));
  }

  discardForms(prefix: string): void {
    for (const key of this.forms.keys()) if (key.startsWith(prefix)) this.forms.delete(key);
  }

  get isWorthAsking(): boolean {
    return this.secrets.size + this.running.size + this.unsaved().length > 0;
  }
}

/**
 * Gives a caller its shelf. A link to another org, or with other rights, starts with an empty one. The browser asks
 * before a reload or leaving would lose anything.
 */
export function useShelves(): (caller: Caller) => Shelf {
  const present = useRef<Shelf>(undefined);
  const redraw = useRedraw();

  useLayoutEffect(() => {
    const askFirst = (event: Event) => present.current?.isWorthAsking && event.preventDefault();
    addEventListener('beforeunload', askFirst);
    return () => removeEventListener('beforeunload', askFirst);
  }, []);

  return ({ org, scopes, hideData }) => {
    const owner = JSON.stringify([org?.id, scopes, hideData]);
    if (present.current?.owner !== owner) present.current = new Shelf(owner, redraw);
    return present.current;
  };
}
