import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { asRequestError, type RequestError } from '../rest/request.js';
import { useSession } from './session.js';
import type { LeftChange } from './shelf.js';
import { refreshAll } from './use-resource.js';

export interface Action<Args extends unknown[], T> {
  run: (...args: Args) => void;
  isBusy: boolean;
  result?: T;
  error?: RequestError;
}

/**
 * Something that the user asks for. It runs once at a time, and the page is refreshed after it. Give a `name`, such as
 * "Stop the operation", to whatever changes something: if its view goes first, the page tells its outcome by that name.
 */
export function useAction<Args extends unknown[], T>(
  perform: (...args: Args) => Promise<T>,
  name?: string,
): Action<Args, T> {
  const [state, setState] = useState<Omit<Action<Args, T>, 'run'>>({ isBusy: false });
  // State changes only with the next render, which a double click can outrun.
  const isRunning = useRef(false);
  const follow = useFollowing();

  async function run(args: Args) {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    const end = name === undefined ? undefined : follow(name);
    const outcome = await (async () => perform(...args))().then(
      (result) => ({ result, error: undefined }),
      (error: unknown) => ({ error: asRequestError(error) }),
    );
    setState({ isBusy: false, ...outcome });
    end?.(outcome.error ?? 'done');
    isRunning.current = false;
    refreshAll();
  }

  return { ...state, run: (...args) => void run(args) };
}

/** Gives the function that begins to follow a change, which gives the one that ends it. */
function useFollowing() {
  const { shelf } = useSession();
  const view = useRef<{ isGone: boolean; change?: LeftChange }>({ isGone: false }).current;
  const leave = (change: LeftChange) => shelf.change(({ left }) => left.add(change));

  useLayoutEffect(
    () => () => {
      view.isGone = true;
      // A change often takes its own view away as it succeeds, which needs no remark.
      setTimeout(() => view.change?.outcome === 'running' && leave(view.change));
    },
    [],
  );

  return (name: string) => {
    const change: LeftChange = (view.change = { name, outcome: 'running' });
    shelf.running.add(change);
    return (outcome: LeftChange['outcome']) => {
      change.outcome = outcome;
      shelf.running.delete(change);
      // The refusal that ends a link takes the view with it.
      const isUnseen = typeof outcome === 'object' && (view.isGone || outcome.code === 'unauthenticated');
      if (isUnseen || shelf.left.has(change)) leave(change);
    };
  };
}
