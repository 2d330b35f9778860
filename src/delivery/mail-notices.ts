import type { Mail, SendMail } from '../egress/mailer.js';
import { after, MINUTE, SECOND } from '../rules/time.js';
import type { DisabledReason } from '../store/endpoints.js';
import type { Notice } from '../store/notices.js';
import type { Context } from './context.js';

const RETRY_MS = 15 * SECOND;
const SENDING_MS = 2 * MINUTE;

const causes: Record<DisabledReason, string> = {
  key_revoked: 'The API key that it was registered with has been revoked.',
  key_expired: 'The API key that it was registered with has expired.',
  key_scope_removed: 'The API key that it was registered with may no longer manage webhooks.',
  manual: 'Somebody disabled it.',
  gone: 'It answered 410 Gone, which asks a sender to stop.',
  failing: 'Every request to it has failed for five days.',
};

// It leaves out the description and the path: whoever chooses the recipient must not also write the mail.
function compose({ _id, endpointId, url }: Notice, to: string, reason: DisabledReason): Mail {
  const lines = [
    'This webhook endpoint has been disabled and is getting no events:',
    `  ${new URL(url).origin}\n  ${endpointId}`,
    `${causes[reason]} (Reason: ${reason})`,
    'Put the cause right, then enable the endpoint again. To get the events that it missed meanwhile, ' +
      'recover that time range with missed events included.',
  ];
  return {
    id: _id,
    to,
    subject: `Your webhook endpoint ${endpointId} was disabled`,
    text: `${lines.join('\n\n')}\n`,
  };
}

/** The mail job: sends one notice that is due. Returns when to run next. */
export async function mailNextNotice({ store, clock, log }: Context, sendMail: SendMail): Promise<Date> {
  const notice = await store.notices.takeMail(clock.now(), after(clock.now(), SENDING_MS));
  if (!notice?.contactEmail || !notice.disabledReason) return after(clock.now(), RETRY_MS);

  const webhookId = notice.endpointId;
  const result = await sendMail(compose(notice, notice.contactEmail, notice.disabledReason)).catch(
    (err: unknown) => log.warn({ err, webhookId }, 'Could not mail a notice yet'),
  );
  if (result === 'refused') log.warn({ webhookId }, 'The mail server refused the recipient of a notice');
  if (result) await store.notices.remove([notice._id]);
  else await store.notices.postpone(notice._id, after(clock.now(), RETRY_MS));
  return clock.now();
}
