import { useState } from 'preact/hooks';

/** For state that is kept outside the component. */
export function useRedraw(): () => void {
  const [, setCount] = useState(0);
  return () => setCount((count) => count + 1);
}
