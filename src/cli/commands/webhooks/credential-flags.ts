// A flag for each member of an option that holds a credential, such as --oauth2-client-id and --tls-ca-file.
import { readFileSync } from 'node:fs';
import { Option, type Command } from 'commander';
import type { OptionField } from '../../../contract/gen/webhook-options.js';
import type { Values } from '../../../contract/option-values.js';
import { adviceForBinaryFile } from '../../../rules/network/pem.js';
import { secretOfFile, textOfFile } from '../../input/files.js';
import { words } from '../../input/values.js';
import { usingFlag } from '../../terminal/field-names.js';
import { flagOf, helpOf, type FlagValues } from './webhook-settings.js';

const optionsInPem = ['tls'];

const withMembers = (fields: OptionField[]) => fields.filter((field) => field.fields && field.hasCredential);

/** A secret stays off the command line, where other users can see it. */
const isFromFile = (parent: OptionField, member: OptionField) =>
  member.hasCredential ?? optionsInPem.includes(parent.name);

function flagFor(parent: OptionField & { flag?: string }, member: OptionField): Option {
  const flag = `--${parent.flag ?? flagOf(parent)}-${flagOf(member)}`;
  if (isFromFile(parent, member)) return new Option(`${flag}-file <file>`, helpOf(member));
  if (!member.container) return new Option(`${flag} <text>`, helpOf(member));
  return new Option(`${flag} <text,…>`, helpOf(member)).argParser<string[]>(words);
}

/** A kind's `credentials` are no alternative to its other members, and share their prefix, as in --sqs-role-arn. */
const isCredentials = ({ path }: OptionField) => path === 'credentials';

function membersOf(parent: OptionField): OptionField[] {
  return (parent.fields ?? []).map((member) =>
    isCredentials(member) ? { ...member, flag: flagOf(parent) } : member,
  );
}

function flagsOf(parent: OptionField): Option[] {
  return membersOf(parent).flatMap((member) => (member.fields ? flagsOf(member) : flagFor(parent, member)));
}

export function withCredentialFlags(command: Command, fields: OptionField[]): Command {
  for (const flag of withMembers(fields).flatMap(flagsOf)) command.addOption(flag);
  return command;
}

function pemOfFile(path: string): string {
  // Read once, since the path may be a pipe.
  const bytes = readFileSync(path);
  const advice = adviceForBinaryFile(bytes.toString('latin1'));
  if (advice) throw new Error(`${path} ${advice}`);
  return textOfFile(path, bytes);
}

const isNamed = (option: OptionField, flags: FlagValues) =>
  flagsOf(option).some((flag) => flags[flag.attributeName()] !== undefined);

/** Members that are objects are alternatives, as `basic` and `oauth2` are, so only one that a flag names is kept. */
function withFlags(parent: OptionField, base: unknown, flags: FlagValues): Values {
  function valueOf(member: OptionField): unknown {
    const earlier = (base as Values | null | undefined)?.[member.name];
    if (isCredentials(member)) return isNamed(member, flags) ? withAwsFlags(member, earlier, flags) : earlier;
    if (member.fields) return isNamed(member, flags) ? withFlags(member, earlier, flags) : undefined;
    const flag = flagFor(parent, member);
    const given = flags[flag.attributeName()];
    if (given === undefined || !isFromFile(parent, member)) return given ?? earlier;
    const read = optionsInPem.includes(parent.name) ? pemOfFile : secretOfFile;
    return usingFlag(`--${flag.name()}`, () => read(given as string));
  }
  return {
    ...(base as Values),
    ...Object.fromEntries(membersOf(parent).map((member) => [member.name, valueOf(member)])),
  };
}

/** A role takes the place of an access key, and the other way round. */
function withAwsFlags(credentials: OptionField, base: unknown, flags: FlagValues): Values {
  const given = withFlags(credentials, undefined, flags);
  if (given.roleArn !== undefined) return given;
  const { accessKeyId, secretAccessKey } = (base ?? {}) as Values;
  return {
    accessKeyId: given.accessKeyId ?? accessKeyId,
    secretAccessKey: given.secretAccessKey ?? secretAccessKey,
  };
}

/**
 * The API replaces these options whole, and a flag changes one member. So the others come from the option's own flag if
 * that is given, and else from the stored endpoint, where `[redacted]` keeps a secret.
 */
export async function withCredentials<Settings extends Values>(
  fields: OptionField[],
  settings: Settings,
  flags: FlagValues,
  readStored?: () => Promise<Values>,
): Promise<Settings> {
  const changed: Values = {};
  for (const option of withMembers(fields).filter((field) => isNamed(field, flags))) {
    const source = settings[option.name] === undefined ? await readStored?.() : settings;
    changed[option.name] = withFlags(option, source?.[option.name], flags);
  }
  return { ...settings, ...changed };
}
