// QuickJS records no position for a shorthand property, a destructuring or an assignment to a variable, and reports
// that of some other statement instead.

const UNPLACED =
  /^TypeError: (cannot convert to object|.*'Symbol\.iterator'|.* is (not iterable|read-only)$)/;
const ABOUT_VARIABLE = /^ReferenceError: '?([^\s']+)'? is not (?:defined|initialized)$/;

/** The line that the engine reported if it can be trusted, or else the right one, or none. */
export function failingLine(script: string, problem: string, reported: number): number | undefined {
  if (UNPLACED.test(problem)) return undefined;
  const variable = ABOUT_VARIABLE.exec(problem)?.[1];
  if (variable === undefined) return reported;

  const tokens = script
    .split('\n')
    .flatMap((text, index) =>
      (text.match(/[\p{ID_Continue}$]+|\S/gu) ?? []).map((token) => ({ token, line: index + 1 })),
    );
  const uses = tokens.flatMap(({ token, line }, index) => {
    const around = `${tokens[index - 1]?.token} ${tokens[index + 1]?.token}`;
    return token === variable ? { line, isUnplaced: /^[{,] [,}]$| =$/.test(around) } : [];
  });
  const [only, ...others] = new Set(uses.map(({ line }) => line));
  if (only !== undefined && others.length === 0) return only;
  return uses.some(({ isUnplaced }) => isUnplaced) ? undefined : reported;
}
