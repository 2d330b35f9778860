/** What people often leave in JSON that they type or paste, told by the text before and from the fault. */
function slipAt(before: string, from: string): string | undefined {
  if (from.startsWith('```')) return 'remove the code fence';
  if (/^-?(NaN|Infinity)\b/.test(from)) return 'JSON has no NaN or Infinity; write null or a string';
  if (/^[\]}]/.test(from) && before.trimEnd().endsWith(',')) return 'a comma must not follow the last item';
  return undefined;
}

/** Replaces what a syntax problem says was expected with its cause, where that is a common slip. */
export function nameSlip(problem: string, text: string): string {
  const [place, line, column] = /^Not valid JSON at line (\d+), column (\d+)/.exec(problem) ?? [];
  if (!place) return problem;
  const linesWithEnds = text.split(/(?<=\n|\r(?!\n))/, Number(line) - 1);
  const offset = linesWithEnds.join('').length + Number(column) - 1;
  const slip = slipAt(text.slice(0, offset), text.slice(offset));
  return slip ? `${place}: ${slip}` : problem;
}
