import { fieldError, RequestError } from '../rest/request.js';
import { Draft, type Readings } from './draft.js';
import { type At, type Path, valueAt } from './paths.js';
import { useSession } from './session.js';
import { useAction } from './use-action.js';
import { useRedraw } from './use-redraw.js';

interface Options<Values> {
  /** What the edits are kept under while the form is not shown. It must be the form's alone. */
  key: string;
  /** What saving does, such as "Save the transform". */
  name: string;
  /** The fields to offer for copying if the link ends before they are saved. None may hold a secret. */
  copyable?: Path<Values>[];
  stored: Values;
  readings?: Readings<Values>;
  /** Reads the stored values afresh, just before a save. Something that is new has none. */
  reload?: () => Promise<Values>;
  save: (changes: Partial<Values>, values: Values) => Promise<unknown>;
}

export interface Editor<Values extends object> {
  draft: Draft<Values>;
  update: (change: (draft: Draft<Values>) => Draft<Values>) => void;
  /** The props of a field's control. Its path is also that by which the API refuses it. */
  bind: <Field extends Path<Values>>(
    path: Field,
  ) => { value: At<Values, Field>; error?: string; onChange: (value: At<Values, Field>) => void };
  /** Saves, unless an edit clashes with someone else's change. */
  submit: () => void;
  discard: () => void;
  isBusy: boolean;
  isEdited: boolean;
  isSaved: boolean;
  /** The last try to save met a clash that still stands. */
  isHeldBack: boolean;
  error?: RequestError;
}

const mostSaves = 3;

/** The state of a form that edits something stored. Its edits stay until they are saved or discarded. */
export function useEditor<Values extends object>(options: Options<Values>): Editor<Values> {
  const { key, name, copyable = [], stored, readings, reload, save } = options;
  const { forms } = useSession().shelf;
  const redraw = useRedraw();

  function keep(change: (draft: Draft<Values>) => Draft<Values>): Draft<Values> {
    const latest = forms.get(key)?.draft as Draft<Values> | undefined;
    const changed = change(latest ?? new Draft(stored, readings));
    forms.set(key, { name, copyable, draft: changed });
    return changed;
  }
  const draft = keep((latest) => latest.over(stored));
  const update: Editor<Values>['update'] = (change) => {
    keep(change);
    redraw();
  };

  async function saveUnlessClashing(savesLeft: number): Promise<void> {
    const sent = reload ? draft.over(await reload()) : draft;
    if (sent.clashes.length > 0) throw clash();
    update((latest) => latest.sending(sent));
    try {
      await save(sent.changes, sent.values);
    } catch (error) {
      // Someone else saved between the reload and this save.
      const isOvertaken = reload && error instanceof RequestError && error.code === 'wrong_state';
      if (isOvertaken && savesLeft > 1) return saveUnlessClashing(savesLeft - 1);
      throw error;
    }
    update((latest) => latest.saved(sent));
  }
  const action = useAction(() => saveUnlessClashing(mostSaves).then(() => true), name);
  const hasClashed = action.error?.code === 'clash';
  const isEdited = Object.keys(draft.changes).length > 0;

  return {
    draft,
    update,
    bind: (path) => ({
      value: valueAt(draft.values, path) as At<Values, typeof path>,
      error: fieldError(action.error, path),
      onChange: (value) => update((latest) => latest.set(path, value)),
    }),
    submit: action.run,
    discard: () => update((latest) => new Draft(latest.stored, readings)),
    isBusy: action.isBusy,
    isEdited,
    isSaved: action.result === true && !isEdited,
    isHeldBack: hasClashed && draft.clashes.length > 0,
    error: hasClashed ? undefined : action.error,
  };
}

const clash = () =>
  new RequestError({ code: 'clash', message: 'A field was also changed elsewhere', details: [] });
