import { randomUUID } from 'node:crypto';
import { externalIdOf } from '../../rules/access/external-id.js';
import type { Outcome } from '../../rules/delivery/outcome.js';
import { MINUTE, SECOND } from '../../rules/time.js';
import type { AwsAnswer, CallAws, Keys } from './call.js';
import { isDenial } from './errors.js';

/** The shortest that STS gives. So a role whose trust policy has been loosened or withdrawn is soon found out. */
export const SESSION_MS = 15 * MINUTE;

export interface RoleRequest {
  /** Of STS. */
  origin: string;
  region: string;
  roleArn: string;
  sessionName: string;
  externalId: string;
}

interface Assumed {
  AssumeRoleResponse?: {
    AssumeRoleResult?: {
      Credentials?: { AccessKeyId: string; SecretAccessKey: string; SessionToken: string };
    };
  };
}

const rejected = (error: string): Outcome => ({ kind: 'rejected', error });

function outcomeOfFailure(answer: AwsAnswer): Outcome {
  if ('silence' in answer)
    return { ...answer.silence, error: `The role could not be assumed. ${answer.silence.error}` };
  const code = 'refusal' in answer ? answer.refusal.code : undefined;
  if (code?.startsWith('RegionDisabled'))
    return rejected('The role could not be assumed. Activate STS in its region');
  // The call is signed by Hookline and counts against its quota, so no other error is the customer's doing.
  return {
    kind: 'localFault',
    error: `STS did not take the sender's own call to assume the role (${code ?? 'no code'})`,
  };
}

const isDenied = (answer: AwsAnswer) => 'refusal' in answer && isDenial(answer.refusal);

/**
 * Assumes a role with its org's external id. Every org shares Hookline's identity, so a role that asks for no external
 * id, or takes any, would be open to them all, and is refused.
 */
export async function assumeRole(call: CallAws, role: RoleRequest): Promise<Keys | Outcome> {
  const ask = (externalId?: string) => {
    const form = new URLSearchParams({
      Action: 'AssumeRole',
      Version: '2011-06-15',
      RoleArn: role.roleArn,
      RoleSessionName: role.sessionName,
      DurationSeconds: String(SESSION_MS / SECOND),
      ...(externalId && { ExternalId: externalId }),
    });
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    return call({
      service: 'sts',
      region: role.region,
      url: `${role.origin}/`,
      headers,
      body: Buffer.from(form.toString()),
    });
  };

  const answer = await ask(role.externalId);
  if (isDenied(answer))
    return rejected(
      `The role could not be assumed. It must exist, and trust the sender with the external id ${role.externalId}`,
    );
  const assumed = 'result' in answer ? (answer.result as Assumed | undefined) : undefined;
  const keys = assumed?.AssumeRoleResponse?.AssumeRoleResult?.Credentials;
  if (!keys) return outcomeOfFailure(answer);

  const ofNoOrg = externalIdOf({ position: randomUUID(), createdAt: new Date(0) });
  const probes = await Promise.all([ask(), ask(ofNoOrg)]);
  if (probes.some((probe) => 'result' in probe))
    return rejected(
      `The role is refused, since it can be assumed without your external id. Its trust policy must require ${role.externalId}`,
    );
  const inconclusive = probes.find((probe) => !isDenied(probe));
  if (inconclusive) return outcomeOfFailure(inconclusive);
  return {
    accessKeyId: keys.AccessKeyId,
    secretAccessKey: keys.SecretAccessKey,
    sessionToken: keys.SessionToken,
  };
}
