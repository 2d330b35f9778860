import { useState } from 'preact/hooks';
import type { EndpointKind, Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { nameOf } from '../../../shared/text/endpoint-name.js';
import { Card } from '../../../shared/ui/card.js';
import { CodeBlock } from '../../../shared/ui/code-block.js';
import { Confirm } from '../../../shared/ui/confirm.js';
import { Segments, Select } from '../../../shared/ui/controls.js';
import { DialogButton } from '../../../shared/ui/dialog.js';
import { Time } from '../../../shared/ui/time.js';
import { type Language, snippets } from '../../text/snippets.js';

const overlaps: [seconds: string, label: string][] = [
  ['0', 'Immediately'],
  ['3600', 'In an hour'],
  ['86400', 'In 24 hours'],
  ['604800', 'In 7 days'],
];

export function Signing({ webhook }: { webhook: Webhook }) {
  const { can } = useSession();
  const { previousSecretExpiresAt, publicKey } = webhook;

  return (
    <>
      <Card
        title="Signing secret"
        hint="A secret is shown only when it is made. If yours is lost or has leaked, rotate it."
        actions={
          can.manage && (
            <DialogButton label="Rotate secret" title="Rotate the signing secret">
              {(close) => <RotateForm webhook={webhook} close={close} />}
            </DialogButton>
          )
        }
      >
        {previousSecretExpiresAt && Date.parse(previousSecretExpiresAt) > Date.now() && (
          <p>
            An earlier secret also signs until <Time value={previousSecretExpiresAt} precision="minute" />.
          </p>
        )}
        {publicKey && <CodeBlock label="Ed25519 public key" text={publicKey} />}
      </Card>
      {webhook.destination ? (
        <VerifyMessages kind={webhook.kind} />
      ) : (
        <VerifyRequests isBatched={Boolean(webhook.batch)} />
      )}
    </>
  );
}

function VerifyRequests({ isBatched }: { isBatched: boolean }) {
  const { caller } = useSession();
  const [language, setLanguage] = useState<Language>('Node.js');
  return (
    <Card
      title="Verify requests"
      hint={
        <>
          Check the <code>{caller.signatureHeader}</code> header before you trust a request.
        </>
      }
      actions={
        <Segments
          label="Language"
          options={Object.keys(snippets) as Language[]}
          value={language}
          onChange={setLanguage}
        />
      }
    >
      <CodeBlock label="Verification code" text={snippets[language](caller.signatureHeader)} wrap={false} />
      <p class="muted">
        In other languages, a Standard Webhooks library takes the same secret if it starts with{' '}
        <code>whsec_</code>. An event can arrive more than once, so skip any{' '}
        {isBatched ? (
          <>
            event of a batch whose <code>id</code>
          </>
        ) : (
          <>
            request whose <code>webhook-id</code> header
          </>
        )}{' '}
        you have already handled.
      </p>
    </Card>
  );
}

const signaturePlaces: Partial<Record<EndpointKind, string>> = {
  sqs: 'message attributes',
  s3: 'object’s metadata',
  rabbitmq: 'message’s headers',
};

function VerifyMessages({ kind }: { kind: EndpointKind }) {
  const place = signaturePlaces[kind];
  return (
    <Card title="Verify messages">
      {place ? (
        <p>
          Give a Standard Webhooks library the secret, the body, and <code>webhook-id</code>,{' '}
          <code>webhook-timestamp</code> and <code>webhook-signature</code> from the {place}. Allow for the
          time that a message has waited, since such a library refuses a timestamp that is over five minutes
          old.
        </p>
      ) : (
        <p>EventBridge has no place for a signature. Rely on your bus’s policy for who may send to it.</p>
      )}
      <p class="muted">An event can arrive more than once, so skip any whose ID you have already handled.</p>
    </Card>
  );
}

function RotateForm({ webhook, close }: { webhook: Webhook; close: () => void }) {
  const { client, showSecret } = useSession();
  const [overlap, setOverlap] = useState('86400');
  async function rotate() {
    const { secret } = await client.rotateSecret(webhook.id, Number(overlap));
    showSecret({ title: 'Secret rotated', note: nameOf(webhook), values: { 'Signing secret': secret } });
  }

  return (
    <Confirm
      label="Rotate"
      kind="primary"
      failure="The secret was not rotated"
      perform={rotate}
      close={close}
    >
      <p class="muted">
        The current secret goes on signing beside the new one until it expires, which gives you time to update
        your server. Earlier secrets keep their own expiry, and five can sign at once. “Immediately” ends all
        but the new one.
      </p>
      <Select label="The current secret expires" options={overlaps} value={overlap} onChange={setOverlap} />
    </Confirm>
  );
}
