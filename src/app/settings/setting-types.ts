import { readFileSync } from 'node:fs';
import { parseRetrySchedule, RETRY_SCHEDULE_TAKES, type RetrySchedule } from '../../rules/delivery/retry.js';
import { parseNat64Prefix, type Nat64Prefix } from '../../rules/network/address-policy.js';
import { checkCustomHeaders } from '../../rules/network/custom-headers.js';
import { AMQP, readTarget } from '../../rules/network/url-policy.js';
import { DAY, parseDuration } from '../../rules/time.js';

/** A kind of value. `parse` gives nothing, or throws, for text that is not of the kind. */
export interface SettingType<Value> {
  takes: string;
  parse(text: string): Value | undefined;
}

export const text = (takes: string): SettingType<string> => ({ takes, parse: (value) => value });

export const matching = (pattern: RegExp, takes: string): SettingType<string> => ({
  takes,
  parse: (value) => (pattern.test(value) ? value : undefined),
});

export function oneOf<const Word extends string>(...words: Word[]): SettingType<Word> {
  return {
    takes: `one of ${words.join(', ')}`,
    parse: (value) => words.find((word) => word === value.toLowerCase()),
  };
}

export function listOf<Item>(type: SettingType<Item>): SettingType<Item[]> {
  return {
    takes: `a comma-separated list, each item ${type.takes}`,
    parse(value) {
      const parts = value.split(',').map((part) => part.trim());
      const items = parts.filter((part) => part !== '').map((part) => type.parse(part));
      return items.length > 0 && items.every((item) => item !== undefined) ? items : undefined;
    },
  };
}

export const port: SettingType<number> = {
  takes: 'a port from 0 to 65535',
  parse: (value) => (/^\d+$/.test(value) && Number(value) <= 65_535 ? Number(value) : undefined),
};

export const remotePort: SettingType<number> = {
  takes: 'a port from 1 to 65535',
  parse: (value) => (Number(value) > 0 ? port.parse(value) : undefined),
};

export const duration: SettingType<number> = {
  takes: 'a duration with a unit (ms, s, m, h or d), such as 90d',
  parse(value) {
    const milliseconds = parseDuration(value);
    return milliseconds && milliseconds <= 36_500 * DAY ? milliseconds : undefined;
  },
};

export const retrySchedule: SettingType<RetrySchedule> = {
  takes: RETRY_SCHEDULE_TAKES,
  parse: parseRetrySchedule,
};

export const eventSource: SettingType<string> = {
  takes: 'a URI or a path with no query, such as https://api.example.com',
  parse: (value) =>
    /^([\w.~!$&'()*+,;=:@/-]|%[\da-f]{2})+$/i.test(value) ? value.replace(/\/+$/, '') : undefined,
};

export const encryptionKey: SettingType<Buffer> = {
  takes: 'the base64 of 32 bytes, as "openssl rand -base64 32" prints it',
  parse: (value) => (/^[\w+/-]{43}=?$/.test(value) ? Buffer.from(value, 'base64') : undefined),
};

export function url(example: string, ...schemes: string[]): SettingType<string> {
  return {
    takes: `a URL such as ${example}`,
    parse: (value) =>
      schemes.includes(new URL(value).protocol.slice(0, -1)) && new URL(value).host ? value : undefined,
  };
}

export const origin: SettingType<string> = {
  takes: 'an exact origin with no path, such as http://127.0.0.1:9000',
  parse(value) {
    const { href, origin, protocol, hostname } = new URL(value);
    const isExact = href === `${origin}/` && /^[\w.:[\]-]+$/.test(hostname);
    return isExact && /^https?:$/.test(protocol) ? origin : undefined;
  },
};

export const allowedOrigin: SettingType<string> = {
  takes: `${origin.takes} or amqps://10.0.0.5`,
  parse(value) {
    const broker = readTarget(value, AMQP);
    return 'target' in broker && /^\w+:\/\/[\w.:[\]-]+\/?$/.test(value)
      ? broker.target.origin
      : origin.parse(value);
  },
};

export const baseUrl: SettingType<string> = {
  takes: 'an http or https URL with no query, such as https://hooks.example.com',
  parse(value) {
    const { href, origin, pathname, protocol } = new URL(value);
    return href === origin + pathname && /^https?:$/.test(protocol) ? href.replace(/\/+$/, '') : undefined;
  },
};

export const headerName: SettingType<string> = {
  takes: 'a header name that is not reserved, such as Acme-Signature',
  parse: (value) => (checkCustomHeaders({ [value]: '' }, '') ? undefined : value),
};

export const userAgent = matching(
  /^[\w.+-]+(\/[\w.+-]+( [ -~]+)?)?$/,
  'a product name with no spaces, such as Acme-Webhooks, or one with a version, such as Acme-Webhooks/2.0',
);

export const nat64Prefix: SettingType<Nat64Prefix> = {
  takes: 'the IPv6 network of a NAT64 translator, of 32, 40, 48, 56, 64 or 96 bits, such as 64:ff9b:1::/96',
  parse: parseNat64Prefix,
};

export const pemFile: SettingType<Buffer> = {
  takes: 'the path of a readable PEM file',
  parse(path) {
    const content = readFileSync(path);
    return content.includes('-----BEGIN') ? content : undefined;
  },
};
