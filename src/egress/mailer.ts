import { createTransport } from 'nodemailer';

export interface Mail {
  /** The same for every try, so that a mail client can tell a repeat. */
  id: string;
  to: string;
  subject: string;
  text: string;
}

/** `refused` is final for this mail; any other failure is thrown, and may pass. */
export type SendMail = (mail: Mail) => Promise<'sent' | 'refused'>;

// The defaults are minutes long.
const TIMEOUTS = { connectionTimeout: '10000', greetingTimeout: '10000', socketTimeout: '10000' };

export function createMailer(smtpUrl: string, from: string): SendMail {
  const url = new URL(smtpUrl);
  url.search = new URLSearchParams({ ...TIMEOUTS, ...Object.fromEntries(url.searchParams) }).toString();
  const transport = createTransport(url.href);
  return async ({ id, to, subject, text }) => {
    try {
      await transport.sendMail({
        from,
        // As an object, so that the address is never parsed as a list.
        to: { name: '', address: to },
        subject,
        text,
        messageId: `<${id}@hookline.invalid>`,
        headers: { 'Auto-Submitted': 'auto-generated' },
      });
      return 'sent';
    } catch (error) {
      const { command, responseCode = 0 } = error as { command?: string; responseCode?: number };
      if (command === 'RCPT TO' && responseCode >= 550 && responseCode <= 553) return 'refused';
      throw error;
    }
  };
}
