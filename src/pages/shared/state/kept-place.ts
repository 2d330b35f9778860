import { useEffect } from 'preact/hooks';

/** Coming back to a list, the reader is at the row that they opened. A section that is chosen anew starts at its top. */
export function useKeptPlace(): void {
  useEffect(() => {
    const opened = new Set<HTMLAnchorElement>();

    function remember({ target }: MouseEvent) {
      const link = target instanceof Element ? target.closest('a') : null;
      if (link?.matches('.row-link')) opened.add(link);
      else if (link?.matches('.top-bar a')) opened.clear();
    }
    const observer = new MutationObserver(() => {
      for (const link of opened) {
        const rows = document.querySelectorAll<HTMLAnchorElement>('a.row-link');
        const again = !link.isConnected && [...rows].find(({ href }) => href === link.href);
        if (!again) continue;
        opened.delete(link);
        // After the view's heading has taken the focus.
        requestAnimationFrame(() => setTimeout(() => document.hasFocus() && again.focus()));
      }
    });

    document.addEventListener('click', remember);
    observer.observe(document.body, { childList: true, subtree: true });
    return () => {
      document.removeEventListener('click', remember);
      observer.disconnect();
    };
  }, []);
}
