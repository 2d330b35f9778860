import { useState } from 'preact/hooks';
import { REDACTED } from '../../../../shared/rest/client.js';
import { Field, Select, TextArea, type TextAreaProps } from '../../../../shared/ui/controls.js';
import { Fold } from '../../../../shared/ui/fold.js';
import { CertificateList } from './certificate-list.js';
import { bindSecret } from './secret.js';
import { authMethods, type OptionsProps } from './values.js';

export function Authentication(props: OptionsProps) {
  const { bind } = props.editor;
  const { value: method, onChange } = bind('auth.method');
  return (
    <Fold
      title="Authentication"
      fields={['auth']}
      isSet={method !== 'None'}
      isAsking={props.retype.some((field) => field.startsWith('auth.'))}
    >
      <Select
        label="How we sign in to your server"
        options={authMethods.map((each) => [each, each])}
        value={method}
        onChange={(chosen) => onChange(chosen as typeof method)}
      />
      {method === 'Basic' && (
        <div class="columns">
          <Field label="User name" {...bind('auth.basic.username')} />
          <Field label="Password" {...bindSecret(props, 'auth.basic.password')} />
        </div>
      )}
      {method === 'OAuth 2' && (
        <>
          <Field
            label="Token URL"
            inputMode="url"
            hint="We fetch a token here with the client credentials grant, and send it as a bearer token."
            {...bind('auth.oauth2.tokenUrl')}
          />
          <div class="columns">
            <Field label="Client ID" {...bind('auth.oauth2.clientId')} />
            <Field label="Client secret" {...bindSecret(props, 'auth.oauth2.clientSecret')} />
            <Field
              label="Scopes (optional)"
              hint="Separate them with spaces."
              {...bind('auth.oauth2.scopes')}
            />
            <Field label="Audience (optional)" {...bind('auth.oauth2.audience')} />
            <Field label="Resource (optional)" {...bind('auth.oauth2.resource')} />
          </div>
        </>
      )}
    </Fold>
  );
}

export function Certificates(props: OptionsProps) {
  const { bind, draft } = props.editor;
  const { clientCertificate, clientKey, ca } = draft.values.tls;
  const key = bindSecret(props, 'tls.clientKey');
  const losesKey = clientKey === REDACTED && !clientCertificate.trim();
  return (
    <Fold
      title="Certificates"
      fields={['tls']}
      isSet={Boolean(clientCertificate || clientKey || ca)}
      isAsking={props.retype.includes('tls.clientKey')}
    >
      <PemField
        label="Client certificate"
        hint="We present it if your server asks for one. PEM, with any intermediate certificates."
        {...bind('tls.clientCertificate')}
      />
      <PemField
        label="Private key"
        {...key}
        hint={
          losesKey
            ? 'The stored key is removed with its certificate.'
            : (key.hint ?? 'The client certificate’s key, in PEM with no passphrase.')
        }
      />
      <PemField
        label="Certificate authority"
        hint="PEM. We trust it for this endpoint, beside the usual ones."
        {...bind('tls.ca')}
      />
    </Fold>
  );
}

const largestFile = 1_000_000;

/** Undefined unless it holds PEM. Windows tools may save that as UTF-16. */
async function pemIn(file: File): Promise<string | undefined> {
  if (file.size > largestFile) return undefined;
  const bytes = new Uint8Array(await file.arrayBuffer());
  return ['utf-8', 'utf-16le', 'utf-16be']
    .map((encoding) => new TextDecoder(encoding).decode(bytes))
    .find((text) => text.includes('-----BEGIN'));
}

/** Takes PEM that is pasted, or read from a file. */
function PemField(field: Omit<TextAreaProps, 'rows'>) {
  const [unread, setUnread] = useState<{ name: string; value: string }>();

  async function read(input: HTMLInputElement) {
    const file = input.files?.[0];
    if (!file) return;
    const pem = await pemIn(file).catch(() => undefined);
    // So that the same file can be chosen again.
    input.value = '';
    setUnread(pem ? undefined : { name: file.name, value: field.value });
    if (pem) field.onChange(pem);
  }

  return (
    <div>
      <TextArea {...field} rows={3} />
      <CertificateList pem={field.value} />
      <label class="button file-choice">
        Choose a file<span class="visually-hidden"> for {field.label}</span>
        <input class="visually-hidden" type="file" onChange={(event) => void read(event.currentTarget)} />
      </label>
      {unread?.value === field.value && (
        <p class="field-error" role="alert">
          <bdi>{unread.name}</bdi> could not be read as PEM, which is text with a line that starts
          “-----BEGIN”. Convert a DER or PKCS #12 file first.
        </p>
      )}
    </div>
  );
}
