import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { listenOnLoopback } from './ports.js';

type Step = 'onConnect' | 'onAuth' | 'onMailFrom' | 'onRcptTo' | 'onData';

/** A mail server on loopback, by default without STARTTLS. A reply put in `refusals` answers that step. */
export async function startMailServer(options = {}) {
  const refusals: Partial<Record<Step, string>> = {};
  const logins: { password: string; secure: boolean }[] = [];
  const mails: { to: string; text: string }[] = [];
  function refusalOf(step: Step) {
    const reply = refusals[step];
    return reply && Object.assign(new Error(reply.slice(4)), { responseCode: Number(reply.slice(0, 3)) });
  }
  const server = new SMTPServer({
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    disabledCommands: ['STARTTLS'],
    closeTimeout: 1,
    onConnect: (_session, done) => done(refusalOf('onConnect')),
    onAuth({ username, password }, { secure }, done) {
      logins.push({ password, secure });
      done(refusalOf('onAuth'), { user: username });
    },
    onMailFrom: (_address, _session, done) => done(refusalOf('onMailFrom')),
    onRcptTo: (_address, _session, done) => done(refusalOf('onRcptTo')),
    async onData(stream, { envelope }, done) {
      const mail = { to: envelope.rcptTo[0].address, text: await text(stream) };
      if (!refusals.onData) mails.push(mail);
      done(refusalOf('onData'));
    },
    ...options,
  });
  // A client that refuses the certificate hangs up in the handshake.
  server.on('error', () => undefined);
  const port = await listenOnLoopback(server);
  const close = () => new Promise((resolve) => server.close(resolve));
  return { port, refusals, logins, mails, close };
}
