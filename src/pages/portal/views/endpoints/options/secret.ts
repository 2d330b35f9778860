import { REDACTED } from '../../../../shared/rest/client.js';
import { refusal, RequestError } from '../../../../shared/rest/request.js';
import { valueAt } from '../../../../shared/state/paths.js';
import type { AwsMember } from './destination-values.js';
import type { OptionsProps } from './values.js';

const retypeRefusal = 'Enter its value again, since the address has changed.';

/** The server judges a new address first, and then names one option whose secret cannot follow. This names them all. */
export function askingForAll(error: unknown, retype: string[]): unknown {
  const isAboutSecret = error instanceof RequestError && error.message.includes('must be given again');
  return isAboutSecret && retype.length > 0 ? refusal(retype, retypeRefusal) : error;
}

interface Bound {
  value: string;
  error?: string;
  onChange: (value: string) => void;
}

/** The props of a secret's control. One that is stored shows as empty, and stays for as long as the control is. */
export function asSecret(
  { value, error, onChange }: Bound,
  { isStored, mustRetype }: { isStored: boolean; mustRetype: boolean },
) {
  const isKept = value === REDACTED;
  return {
    value: isKept ? '' : value,
    // That refusal ends when the address is changed back.
    error: error === retypeRefusal && !mustRetype ? undefined : error,
    placeholder: isKept && !mustRetype ? '••••••••' : undefined,
    hint: isKept
      ? mustRetype
        ? 'Enter it again for the new address.'
        : 'Stored. It stays unless you enter a new one.'
      : undefined,
    onChange: (typed: string) => onChange(!typed && isStored ? REDACTED : typed),
  };
}

type SecretPath =
  | 'auth.basic.password'
  | 'auth.oauth2.clientSecret'
  | 'tls.clientKey'
  | 'destination.rabbitmq.password'
  | `destination.${AwsMember}.credentials.secretAccessKey`;

export function bindSecret({ editor, retype }: OptionsProps, path: SecretPath) {
  const isStored = valueAt(editor.draft.stored, path) === REDACTED;
  return asSecret(editor.bind(path), { isStored, mustRetype: retype.includes(path) });
}
