import { useSession } from '../../../../shared/state/session.js';
import { CodeBlock } from '../../../../shared/ui/code-block.js';
import { Choice, Field } from '../../../../shared/ui/controls.js';
import { Notice } from '../../../../shared/ui/notice.js';
import { type AwsMember, mayUseRole, usesRole } from './destination-values.js';
import { bindSecret } from './secret.js';
import type { OptionsProps } from './values.js';

const unknownPrincipal = 'OUR_AWS_PRINCIPAL';

function trustPolicy(principal: string, externalId: string): string {
  const statement = {
    Effect: 'Allow',
    Principal: { AWS: principal },
    Action: 'sts:AssumeRole',
    Condition: { StringEquals: { 'sts:ExternalId': externalId } },
  };
  return JSON.stringify({ Version: '2012-10-17', Statement: [statement] }, undefined, 2);
}

/** The role or the access key with which messages are handed to AWS. */
export function AwsAccess({
  member,
  permission,
  ...props
}: OptionsProps & { member: AwsMember; permission: string }) {
  const { bind, draft } = props.editor;
  const { destination } = draft.values;
  const path = `destination.${member}.credentials` as const;
  const isRole = usesRole(destination, member);
  const choose = bind(`${path}.isRole`).onChange;
  const hint = `It must allow ${permission}.`;

  return (
    <>
      {mayUseRole(destination, member) && (
        <fieldset>
          <legend>How we get access</legend>
          <Choice
            group="access"
            label="We assume a role of yours"
            checked={isRole}
            onChange={() => choose(true)}
          />
          <Choice
            group="access"
            label="You give us an access key"
            checked={!isRole}
            onChange={() => choose(false)}
          />
        </fieldset>
      )}
      {isRole ? (
        <>
          <Trust />
          <Field
            label="Role ARN"
            placeholder="arn:aws:iam::123456789012:role/events"
            hint={hint}
            {...bind(`${path}.roleArn`)}
          />
        </>
      ) : (
        <div class="columns">
          <Field label="Access key ID" hint={hint} {...bind(`${path}.accessKeyId`)} />
          <Field label="Secret access key" {...bindSecret(props, `${path}.secretAccessKey`)} />
        </div>
      )}
    </>
  );
}

function Trust() {
  const { awsPrincipal, externalId = '' } = useSession().caller;
  return (
    <>
      <p class="hint">
        Give the role this trust policy. We refuse a role that can be assumed without your external ID.
      </p>
      <CodeBlock label="External ID" text={externalId} />
      <CodeBlock
        label="Trust policy"
        text={trustPolicy(awsPrincipal ?? unknownPrincipal, externalId)}
        wrap={false}
      />
      {!awsPrincipal && (
        <Notice tone="warn" title="Ask us for our AWS principal">
          Put it in place of <code>{unknownPrincipal}</code>, or give us an access key instead.
        </Notice>
      )}
    </>
  );
}
