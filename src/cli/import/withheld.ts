// An export withholds every credential. One that the endpoint has already is kept. What cannot work without the others
// is left out, and keeps the endpoint from being made active.
import type { Webhook } from '../../../clients/typescript/src/index.js';
import { REDACTED } from '../../contract/credentials.js';
import { keepingLogin, missingMemberOf } from './destination.js';
import type { EndpointItem } from './items.js';

type Options = EndpointItem['options'];
type Stored = Partial<Pick<Webhook, 'headers' | 'auth' | 'tls' | 'destination'>>;

/** Puts `[redacted]`, which has the server keep a secret, where a line names the secret's owner and leaves it out. */
function keepingAbsent(options: Options, stored: Stored): Options {
  const { auth, tls, destination } = options;
  const { basic, oauth2 } = auth ?? {};
  return {
    ...options,
    ...(auth && {
      auth: {
        basic: basic && { password: stored.auth?.basic?.password, ...basic },
        oauth2: oauth2 && { clientSecret: stored.auth?.oauth2?.clientSecret, ...oauth2 },
      },
    }),
    ...(destination && { destination: keepingLogin(destination, stored.destination) }),
    ...(tls?.clientCertificate && { tls: { clientKey: stored.tls?.clientKey, ...tls } }),
  };
}

/** `stored` is the endpoint that is to be updated, if there is one. */
export function withoutWithheld(endpoint: EndpointItem, stored: Stored = {}): EndpointItem {
  const options = keepingAbsent(endpoint.options, stored);
  const obstacles = [...endpoint.obstacles];
  const withheld: string[] = [];
  const isLacking = (what: string, value: string | undefined, kept: string | undefined) =>
    value === REDACTED && !kept && obstacles.push(`${what} reads ${REDACTED}`) > 0;

  const { headers, auth, tls } = options;
  if (headers) {
    const storedNames = Object.keys(stored.headers ?? {});
    const kept = Object.entries(headers).flatMap(([name, value]): [string, string][] => {
      const storedName = storedNames.find((each) => each.toLowerCase() === name.toLowerCase());
      if (isLacking(`the value of the header ${name}`, value, storedName)) return [];
      // The server finds a value to keep by its name as stored.
      return [[(value === REDACTED && storedName) || name, value]];
    });
    options.headers = Object.fromEntries(kept);
  }
  if (
    isLacking('auth.basic.password', auth?.basic?.password, stored.auth?.basic?.password) ||
    isLacking('auth.oauth2.clientSecret', auth?.oauth2?.clientSecret, stored.auth?.oauth2?.clientSecret) ||
    // The certificate is this client's only proof.
    (auth?.oauth2 && !auth.oauth2.clientSecret && tls?.clientKey === REDACTED && !stored.tls?.clientKey)
  ) {
    options.auth = null;
    withheld.push('auth');
  }
  if (isLacking('tls.clientKey', tls?.clientKey, stored.tls?.clientKey)) {
    options.tls = tls?.ca ? { ca: tls.ca } : null;
    withheld.push('tls');
  }
  const missing = options.destination && missingMemberOf(options.destination);
  if (missing) obstacles.push(`${missing} is not given`);
  return { ...endpoint, options, obstacles, withheld };
}
