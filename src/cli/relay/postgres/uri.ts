// Reads a URI as libpq does. The driver alone takes one host, and never tries both with and without TLS.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { unescape } from 'node:querystring';
import { rootCertificates, type ConnectionOptions } from 'node:tls';
import type { ClientConfig } from 'pg';
import { parse } from 'pg-connection-string';
import { CONNECT_TIMEOUT_MS, QUERY_TIMEOUT_MS } from '../source.js';

type Parameters = Record<string, string | undefined>;

const URI = /^[a-z]+:\/\/(?:([^:/]*)(?::([^/]*))?@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s;
const HOST_AND_PORT = /^(?:\[(.+)\]|([^:]*))(?::(\d*))?$/;
const DEFAULT_HOSTS = '/var/run/postgresql,/tmp,localhost';

/** Whether each try at a host uses TLS. */
const TRIES_BY_MODE = new Map([
  ['disable', [false]],
  ['allow', [false, true]],
  ['prefer', [true, false]],
  ['require', [true]],
  ['verify-ca', [true]],
  ['verify-full', [true]],
]);

/** Where Debian and Alpine, Red Hat, and macOS keep the authorities that they trust. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
];

const malformed = () =>
  new Error("The outbox's URI is not a PostgreSQL URI. Percent-encode its user name and password.");

const ifExists = (path: string | undefined) => (path && existsSync(path) ? path : undefined);

/** Without the empty ones. Unlike in a web address, `+` and `#` stand for themselves. */
function parametersOf(uri: string): Parameters {
  const [isUri, user, password, hostList = '', dbname, query = ''] = URI.exec(uri) ?? [];
  const hosts = hostList.split(',').map((each) => HOST_AND_PORT.exec(each));
  if (!isUri || !hosts.every((match) => match !== null)) throw malformed();
  const host = hosts.map(([, address, name]) => address ?? name).join();
  const port = hosts.map(([, , , digits]) => digits).join();
  const pairs = [
    ...Object.entries({ user, password, host, port, dbname }),
    ...query.split('&').map((pair) => pair.split(/=(.*)/s)),
  ];
  return Object.fromEntries(pairs.flatMap(([name = '', value]) => (value ? [[name, unescape(value)]] : [])));
}

/** The driver itself reads the variables for the user, the password and the database. */
function defaultsFrom(env: Parameters): Parameters {
  const inHome = (name: string) => ifExists(join(homedir(), '.postgresql', name));
  const defaults = {
    host: env.PGHOST,
    port: env.PGPORT,
    sslmode: env.PGSSLMODE,
    sslrootcert: env.PGSSLROOTCERT ?? inHome('root.crt'),
    sslcert: env.PGSSLCERT ?? inHome('postgresql.crt'),
    sslkey: env.PGSSLKEY ?? inHome('postgresql.key'),
  };
  return Object.fromEntries(Object.entries(defaults).filter(([, value]) => value));
}

function systemAuthorities(env: Parameters): string[] {
  const files = [env.SSL_CERT_FILE ?? SYSTEM_BUNDLES.find(ifExists), env.NODE_EXTRA_CA_CERTS];
  return [
    ...rootCertificates,
    ...files.flatMap((path) => ifExists(path) ?? []).map((path) => readFileSync(path, 'utf8')),
  ];
}

/** The TLS options of each try at a host, or false for a try without TLS. */
function tlsTries(parameters: Parameters, env: Parameters): (ConnectionOptions | false)[] {
  const { sslrootcert = '', sslcert = '', sslkey = '', sslpassword, sslcrl } = parameters;
  const trustsSystem = sslrootcert === 'system';
  const mode = parameters.sslmode ?? (trustsSystem ? 'verify-full' : 'prefer');
  const tries = TRIES_BY_MODE.get(mode);
  if (!tries) throw new Error(`sslmode must be one of ${[...TRIES_BY_MODE.keys()].join(', ')}.`);
  if (trustsSystem && mode !== 'verify-full')
    throw new Error('sslrootcert=system needs sslmode=verify-full.');
  if (mode === 'disable') return [false];

  const query = new URLSearchParams({
    // A try with TLS is the same under allow, prefer and require.
    sslmode: mode.startsWith('verify') ? mode : 'require',
    sslrootcert: trustsSystem ? '' : sslrootcert,
    sslcert,
    sslkey,
  });
  const options = {
    ...(parse(`postgres://?${query.toString()}`, { useLibpqCompat: true }).ssl as ConnectionOptions),
    ...(trustsSystem && { ca: systemAuthorities(env) }),
    passphrase: sslpassword,
    crl: sslcrl && readFileSync(sslcrl),
  };
  return tries.map((usesTls) => usesTls && options);
}

export interface PostgresUri {
  /** For each host in order, the ways to connect in order. */
  hosts: ClientConfig[][];
  /** Prisma's addition. */
  schema: string | undefined;
}

export function readPostgresUri(uri: string, env: Parameters = process.env): PostgresUri {
  const given = parametersOf(uri);
  if (given.service) throw new Error("The outbox's URI must name its host: a service file is not read.");
  // JDBC's spelling, which libpq takes too.
  if (given.ssl === 'true') given.sslmode ??= 'require';
  const parameters = { ...defaultsFrom(env), ...given };
  const names = (parameters.host ?? parameters.hostaddr ?? DEFAULT_HOSTS).split(',');
  const addresses = parameters.hostaddr?.split(',') ?? names;
  const ports = (parameters.port ?? '').split(',');
  if (addresses.length !== names.length || ![1, names.length].includes(ports.length))
    throw new Error("The outbox's URI must give a port or hostaddr for each of its hosts.");
  if (!ports.every((port) => /^\d*$/.test(port) && Number(port) < 2 ** 16)) throw malformed();

  const tries = tlsTries(parameters, env);
  const common = {
    user: parameters.user,
    password: parameters.password,
    database: parameters.dbname,
    options: parameters.options,
    application_name: parameters.application_name,
    fallback_application_name: 'hookline relay',
    enableChannelBinding: ['prefer', 'require'].includes(parameters.channel_binding ?? ''),
    sslnegotiation: parameters.sslnegotiation as ClientConfig['sslnegotiation'],
    connectionTimeoutMillis: Number(parameters.connect_timeout) * 1000 || CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
  };
  const hosts = addresses.map((host, index) => {
    const target = { ...common, host, port: Number(ports[index] ?? ports[0]) || undefined };
    if (host.startsWith('/')) return [{ ...target, ssl: false }];
    // The certificate must be for the host's name, also where hostaddr says which address to dial.
    const identity = host === names[index] ? {} : { servername: names[index] };
    return tries.map((tls) => ({ ...target, ssl: tls && { ...tls, ...identity } }));
  });
  return { hosts, schema: parameters.schema };
}
