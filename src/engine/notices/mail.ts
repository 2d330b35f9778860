import type { Uses } from '../../context.js';
import type { MailFailure, MailProblem } from '../../egress/mail/mail-problem.js';
import type { Mail, SendMail } from '../../egress/mail/mailer.js';
import { after, HOUR, MINUTE, SECOND } from '../../rules/time.js';
import type { Notice } from '../../store/coordination/notices.js';
import type { DisabledReason, Endpoint } from '../../store/endpoints/endpoint-row.js';

const POLL_MS = 15 * SECOND;
const SENDING_MS = 2 * MINUTE;

// A failed notice waits as long again as it is old, so its waits double up to `maxWaitMs`. After a failure that would
// hit every mail, the job rests too, up to `maxRestMs`.
const MIN_WAIT_MS = 15 * SECOND;
const OUTAGE = { maxWaitMs: 10 * MINUTE, maxRestMs: 15 * SECOND };
const MISCONFIGURATION = { maxWaitMs: 6 * HOUR, maxRestMs: 5 * MINUTE };

const problemMessages: Record<MailProblem, string> = {
  recipient: 'The mail server refused the recipient of a notice',
  unavailable: 'Could not mail a notice yet',
  tls: 'The mail server in HOOKLINE_SMTP_URL offers no TLS that can be verified, and the mail needs it',
  login: 'The mail server wants other credentials than HOOKLINE_SMTP_URL has',
  sender: 'The mail server refused the sender in HOOKLINE_MAIL_FROM',
  relay: 'The mail server in HOOKLINE_SMTP_URL will not relay for us',
  policy: 'The mail server in HOOKLINE_SMTP_URL refused us or our mail',
};

const causes: Record<DisabledReason, string> = {
  key_revoked: 'The API key that it was registered with has been revoked.',
  key_expired: 'The API key that it was registered with has expired.',
  key_scope_removed: 'The API key that it was registered with may no longer manage webhooks.',
  manual: 'Somebody disabled it.',
  gone: 'It answered 410 Gone, which asks a sender to stop.',
  failing: 'Every request to it has failed for five days.',
};

type Wording = Pick<Mail, 'subject' | 'text'>;

// The mail leaves out the description and the URL's path: a customer who chooses the recipient must not also write the
// text.
function compose({ _id, url, pull }: Endpoint, state: string, opening: string, ...advice: string[]): Wording {
  const paragraphs = [opening, pull ? `  ${_id}` : `  ${new URL(url).origin}\n  ${_id}`, ...advice];
  return { subject: `Your webhook endpoint ${_id} ${state}`, text: `${paragraphs.join('\n\n')}\n` };
}

/** Nothing if the disabling that the notice tells of is over. */
function aboutDisabling(notice: Notice, endpoint: Endpoint): Wording | undefined {
  const { disabledReason, disabledAt } = endpoint;
  // An endpoint that schema version 1 disabled has only its reason to go by.
  const isSameDisabling = disabledAt
    ? disabledAt.getTime() === notice.createdAt.getTime()
    : disabledReason === notice.disabledReason;
  if (!disabledReason || !isSameDisabling) return undefined;
  return compose(
    endpoint,
    'was disabled',
    'This webhook endpoint has been disabled and is getting no events:',
    `${causes[disabledReason]} (Reason: ${disabledReason})`,
    'Put the cause right, then enable the endpoint again. To get the events that it missed meanwhile, ' +
      'recover that time range with missed events included.',
  );
}

/** Nothing if the outage that the notice tells of is over, or the endpoint has been disabled. */
function aboutOutage(notice: Notice, endpoint: Endpoint): Wording | undefined {
  const failingSince = endpoint.health?.failingSince;
  if (endpoint.disabledReason || !failingSince || failingSince > notice.createdAt) return undefined;
  return compose(
    endpoint,
    'is failing',
    `Every request to this webhook endpoint has failed since ${failingSince.toUTCString()}:`,
    'Its deliveries show the cause. Each is retried for a limited time, and an endpoint that fails for five days ' +
      'is disabled. Put the cause right, then recover any deliveries that have failed for good.',
  );
}

/** The mail for a notice, unless its news is no longer true or nobody is left to tell. */
function currentMail(notice: Notice, endpoint: Endpoint | undefined): Mail | undefined {
  if (!endpoint?.contactEmail) return undefined;
  const wording = notice.isFailing ? aboutOutage(notice, endpoint) : aboutDisabling(notice, endpoint);
  return wording && { id: notice._id, to: endpoint.contactEmail, ...wording };
}

/** Puts a notice off after a failure that is not final. Returns when the job should run next. */
async function postpone(
  { store, clock }: Uses<'store' | 'clock'>,
  notice: Notice,
  failure: MailFailure,
): Promise<Date> {
  const { maxWaitMs, maxRestMs } = failure.problem === 'unavailable' ? OUTAGE : MISCONFIGURATION;
  const now = clock.now();
  const waitMs = Math.max(now.getTime() - notice.createdAt.getTime(), MIN_WAIT_MS);
  await store.notices.postpone(notice._id, after(now, Math.min(waitMs, maxWaitMs)));
  return after(now, failure.affectsAllMail ? Math.min(waitMs, maxRestMs) : 0);
}

function logFailure(
  { log }: Uses<'log'>,
  { orgId, endpointId }: Notice,
  { problem, error }: MailFailure,
): void {
  const level = problem === 'recipient' || problem === 'unavailable' ? 'warn' : 'error';
  log[level]({ err: error, problem, orgId, webhookId: endpointId }, problemMessages[problem]);
}

/** The mail job: sends one notice that is due. Returns when to run next. */
export async function mailNextNotice(
  context: Uses<'store' | 'clock' | 'metrics' | 'log'>,
  sendMail: SendMail,
): Promise<Date> {
  const { store, clock, metrics } = context;
  const notice = await store.notices.takeMail(clock.now(), after(clock.now(), SENDING_MS));
  if (!notice) return after(clock.now(), POLL_MS);

  const { orgId, endpointId } = notice;
  const [org, endpoint] = await Promise.all([store.orgs.get(orgId), store.endpoints.get(orgId, endpointId)]);
  const mail = org && currentMail(notice, endpoint);
  const failure = mail && (await sendMail(mail));
  metrics.mails.inc({ result: mail ? (failure?.problem ?? 'sent') : 'stale' });
  if (failure) logFailure(context, notice, failure);
  if (failure && failure.problem !== 'recipient') return postpone(context, notice, failure);
  await store.notices.remove([notice._id]);
  return clock.now();
}
