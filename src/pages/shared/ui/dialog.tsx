import { type ComponentChildren, createContext } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button } from './controls.js';

interface Props {
  label: ComponentChildren;
  kind?: 'danger';
  title: string;
  children: (close: () => void) => ComponentChildren;
}

export const DialogTitleContext = createContext('');

/** A button that opens a modal dialog. The content starts afresh each time. */
export function DialogButton({ label, kind, title, children }: Props) {
  const [isOpen, setOpen] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();

  useLayoutEffect(() => {
    const button = dialog.current?.previousElementSibling;
    // The middle of a tall frame may be far off the host's screen, so there the style sheet puts a dialog at its button.
    if (button) dialog.current?.style.setProperty('--button-top', `${button.getBoundingClientRect().top}px`);
    dialog.current?.showModal();
  }, [isOpen]);

  return (
    <>
      <Button kind={kind} onClick={() => setOpen(true)}>
        {label}
      </Button>
      {isOpen && (
        <dialog ref={dialog} aria-labelledby={titleId} onClose={() => setOpen(false)}>
          <h2 id={titleId}>{title}</h2>
          <DialogTitleContext.Provider value={title}>
            {children(() => dialog.current?.close())}
          </DialogTitleContext.Provider>
        </dialog>
      )}
    </>
  );
}
