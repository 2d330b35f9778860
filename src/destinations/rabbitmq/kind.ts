import { invalid } from '../../rules/errors.js';
import { indexOfUnprintable, refuseCharacterAt } from '../../rules/input/chosen-ids.js';
import { AMQP, judgeUrl } from '../../rules/network/url-policy.js';
import type { UrlAllowances } from '../../rules/network/url-policy.js';
import type { OptionsOf, ServiceKind } from '../service-kind.js';

export type RabbitmqOptions = OptionsOf<'rabbitmq'>;

const MAX_VHOST_BYTES = 255;

/** The vhost that a URL's path names. Nothing if its percent signs are not those of UTF-8. */
export function vhostOf(path: string): string | undefined {
  try {
    return decodeURIComponent(path.slice(1)) || '/';
  } catch {
    return undefined;
  }
}

function readUrl(typed: string, allowances: UrlAllowances): string {
  const verdict = judgeUrl(typed.trim(), allowances, AMQP);
  if ('refusal' in verdict) throw invalid('url', verdict.refusal);
  const { origin, path } = verdict.target;
  const vhost = /[?#]/.test(typed) ? undefined : vhostOf(path);
  if (vhost === undefined || Buffer.byteLength(vhost) > MAX_VHOST_BYTES)
    throw invalid('url', 'must end with the name of a vhost, percent-encoded and with no query');
  return `${origin}/${encodeURIComponent(vhost)}`;
}

function read(typed: RabbitmqOptions, allowances: UrlAllowances): RabbitmqOptions {
  const { password } = typed;
  const [username, exchange, routingKey] = [typed.username, typed.exchange, typed.routingKey].map(
    (text) => text?.trim() || undefined,
  );
  for (const [path, text = ''] of Object.entries({ username, password, exchange, routing_key: routingKey }))
    refuseCharacterAt(indexOfUnprintable(text), text, path, 'must be printable text on one line');
  if (!exchange && !routingKey)
    throw invalid('exchange', 'is required, unless the routing key names a queue');
  return { url: readUrl(typed.url, allowances), username, password, exchange, routingKey };
}

export const rabbitmq: ServiceKind<RabbitmqOptions> = {
  takes: ['signatures', 'tls'],
  mostPerCall: 20,
  read,
  missingSecret: (options) => (['username', 'password'] as const).find((name) => !options[name]),
  urlOf: ({ url, exchange = 'amq.default', routingKey }) =>
    `${url}/${encodeURIComponent(exchange)}${routingKey ? `?${encodeURIComponent(routingKey)}` : ''}`,
  load: () => import('./rabbitmq.js'),
};
