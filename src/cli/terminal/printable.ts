// Controls (C0, DEL, C1), the marks that reorder text, and the Unicode line separators.
const unprintable = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Text that can only be read, never obeyed, by a terminal. The escapes are JSON's, so JSON keeps its value. */
export function printable(text: string): string {
  return text.replace(
    unprintable,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
