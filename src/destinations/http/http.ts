import type { Uses } from '../../context.js';
import type { Sender } from '../../egress/http/sender.js';
import { MULTI_STATUS } from '../../rules/delivery/batch.js';
import { isSuccess } from '../../rules/network/http-result.js';
import { basicAuthorization } from '../../rules/signing/receiver-auth.js';
import { SECOND } from '../../rules/time.js';
import type { Endpoint } from '../../store/endpoints/endpoint-row.js';
import type { Answer, Message, PushDestination, Unsendable } from '../destination.js';
import { OpenedCredentials, type Opened } from '../opened-credentials.js';
import { buildRequest, type Ingredients, type Request } from '../request-steps.js';
import { batchOf } from '../sent-batch.js';
import { applyTransform } from '../transform.js';
import { answersOfBatch } from './batch-answers.js';
import { outcomeOf } from './outcome.js';
import { sealResponse } from './seal-response.js';
import { judgeToken, TokenCache, type Token } from './token-cache.js';
import { TokenFailure } from './token-failure.js';

interface Draft {
  message: Message;
  transformed?: Request;
  token?: Token;
}

const tlsIdentityOf = ({ credentials: { tls }, identityId }: Opened) => tls && { ...tls, id: identityId };

/** Builds each request afresh and POSTs it to the endpoint's URL. */
export function httpDestination(
  context: Uses<'store' | 'pool' | 'clock' | 'policy' | 'log'>,
  sender: Sender,
): PushDestination<Draft> {
  const { clock, policy, log } = context;
  const tokens = new TokenCache(clock, sender);
  const secrets = new OpenedCredentials(context);

  async function gather(
    message: Message,
    isWanted?: () => boolean,
  ): Promise<{ draft: Draft } | Unsendable | undefined> {
    const shaped = await applyTransform(context, message, { isWanted, isAwaited: message.head.test });
    const opened = secrets.of(message.endpoint);
    const client = opened.credentials.auth?.oauth2;
    if (!shaped || 'outcome' in shaped) return shaped;
    const token =
      client && (await tokens.get(opened.identityId, { client, identity: tlsIdentityOf(opened) }));
    return { draft: { message, ...shaped, token } };
  }

  /** `batch` has the messages that share the request. The draft is then that of the oldest. */
  async function post({ message, transformed, token }: Draft, batch?: Ingredients['batch']) {
    const { endpoint, head, followsSilence } = message;
    const opened = secrets.of(endpoint);
    const { credentials } = opened;
    const basic = credentials.auth?.basic;
    const authorization = token ? `Bearer ${token.accessToken}` : basic && basicAuthorization(basic);
    const ingredients = {
      ...message,
      credentials,
      transformed,
      authorization,
      now: clock.now(),
      policy,
      batch,
    };
    const request = buildRequest(ingredients);
    const listsFailures = batch && ((status: number) => status === MULTI_STATUS);
    const mayFail = (status: number) => !isSuccess(status) || listsFailures?.(status) === true;
    const { answerBody, neededBody, ...result } = await sender.send({
      url: endpoint.url,
      ...request,
      identity: tlsIdentityOf(opened),
      successCodes: endpoint.successCodes,
      idleTimeoutMs: endpoint.timeoutSeconds && endpoint.timeoutSeconds * SECOND,
      newConnection: followsSilence,
      wantsBody: endpoint.keepResponses ? (status) => head.test === true || mayFail(status) : undefined,
      needsAnswer: listsFailures,
    });
    const answer: Answer = {
      outcome: outcomeOf(token ? judgeToken(token, result) : result, clock.now()),
      response: answerBody && sealResponse(answerBody, request, ingredients),
    };
    return { answer, multiStatus: neededBody?.text };
  }

  async function postAlone(draft: Draft): Promise<Answer> {
    try {
      return (await post(draft)).answer;
    } catch (error) {
      return explain(error, draft.message.endpoint);
    }
  }

  async function postTogether(drafts: Draft[]): Promise<Answer[]> {
    const { id, eventIds, messages, oldest } = batchOf(drafts);
    try {
      const { answer, multiStatus } = await post(oldest, { id, messages });
      return answersOfBatch({ id, eventIds }, answer, multiStatus);
    } catch (error) {
      return answersOfBatch({ id, eventIds }, explain(error, oldest.message.endpoint));
    }
  }

  function explain(err: unknown, { orgId, _id: webhookId }: Endpoint): Unsendable {
    if (err instanceof TokenFailure) return { outcome: err.outcome };
    log.error({ err, orgId, webhookId }, 'Could not build a request');
    return { outcome: { kind: 'localFault', error: 'Hookline could not build the request' } };
  }

  return {
    mostPerCall: 1,

    faultAt(endpoint) {
      const tokenUrl = endpoint.redacted?.auth?.oauth2?.tokenUrl;
      return secrets.faultAt(endpoint) ?? sender.fault(endpoint.url) ?? (tokenUrl && sender.fault(tokenUrl));
    },

    prepare: (message, isWanted) =>
      gather(message, isWanted).catch((error: unknown) => explain(error, message.endpoint)),

    send: (drafts) =>
      drafts[0]?.message.endpoint.batch ? postTogether(drafts) : Promise.all(drafts.map(postAlone)),
  };
}
