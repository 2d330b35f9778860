// JavaScript callers have no compiler to tell them of a misspelt option, so options are checked as they arrive.

export interface OptionProblem {
  name: string;
  message: string;
}

/** What the value of an option must be, and the test for it. */
export type OptionRule = [expected: string, fits: (value: unknown) => boolean];

/** Every option that is taken. `null` stands for one whose value is checked where it is used. */
export type OptionRules<Options> = Record<keyof Options, OptionRule | null>;

export function findOptionProblem<Options extends object>(
  options: Options,
  rules: OptionRules<Options>,
): OptionProblem | undefined {
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(rules, name)) {
      const known = Object.keys(rules).join(', ');
      return { name, message: `${name} is not an option here; the options are ${known}` };
    }
    const rule = rules[name as keyof Options];
    if (rule && !rule[1](value)) return { name, message: `${name} must be ${rule[0]}` };
  }
  return undefined;
}
