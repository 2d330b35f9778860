// Where Debian's psql knows a URI's options, it is the judge of what the URI means.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { openOutbox } from '../../src/cli/relay/open-outbox.js';
import { readPostgresUri } from '../../src/cli/relay/postgres/uri.js';
import { createAuthority, createCertificate, createClientCertificate } from '../support/certificates.js';
import { poll } from '../support/poll.js';
import { reservePort } from '../support/ports.js';
import { MAIN, spawnHookline } from '../support/process.js';
import { until } from '../support/until.js';
import { PROGRAMS, startPostgres } from './postgres-server.js';
import { postgresSource } from './sources.js';

const ACCESS = `
  host all postgres 127.0.0.1/32 trust
  hostssl all tls 127.0.0.1/32 trust
  hostnossl all clear 127.0.0.1/32 trust
  hostssl all certified 127.0.0.1/32 cert
  host all secret 127.0.0.1/32 scram-sha-256`;

type Server = Awaited<ReturnType<typeof startPostgres>>;
let secure: Server;
let plain: Server;
let closedPort: number;

async function run({ uri }: Server, ...statements: string[]) {
  const source = postgresSource(uri);
  const results = [];
  for (const sql of statements) results.push(await source.run(sql));
  await source.close();
  return results.at(-1).rows;
}

beforeAll(async () => {
  const [issuer, stranger] = [await createAuthority(), await createAuthority('Stranger')];
  const own = await createCertificate(['localhost'], { issuer });
  const client = await createClientCertificate('certified', { issuer });
  [secure, plain] = await Promise.all([
    startPostgres(['fsync=off', 'ssl=on', 'ssl_ca_file=root.crt'], {
      'pg_hba.conf': ACCESS,
      'server.crt': own.cert,
      'server.key': own.key,
      'client.crt': client.cert,
      'client.key': client.key,
      'root.crt': issuer.cert,
      'stranger.crt': stranger.cert,
    }),
    startPostgres(['fsync=off']),
  ]);
  closedPort = await reservePort();
  const roles = ['tls', 'clear', 'certified', 'secret'];
  await run(secure, ...roles.map((role) => `create role ${role} superuser login password 'a+b#c?'`));
});
afterAll(() => Promise.all([secure.stop(), plain.stop()]));

const fill = (template: string) =>
  `postgres://${template}`
    .replaceAll('SECURE', String(secure.port))
    .replaceAll('PLAIN', String(plain.port))
    .replaceAll('CLOSED', String(closedPort))
    .replaceAll('FOLDER', secure.folder);

async function init(uri: string) {
  const outbox = await openOutbox(uri);
  await outbox.init().finally(() => outbox.close());
}

const works = (attempt: Promise<unknown>) =>
  attempt.then(
    () => true,
    () => false,
  );

test.each([
  ['tls@127.0.0.1:SECURE/postgres', true],
  ['clear@127.0.0.1:SECURE/postgres', true],
  ['tls@127.0.0.1:SECURE/postgres?sslmode=disable', false],
  ['tls@127.0.0.1:SECURE/postgres?sslmode=allow', true],
  ['tls@127.0.0.1:SECURE/postgres?sslmode=prefer', true],
  ['postgres@127.0.0.1:PLAIN/postgres?sslmode=prefer', true],
  ['tls@127.0.0.1:SECURE/postgres?sslmode=require', true],
  ['clear@127.0.0.1:SECURE/postgres?sslmode=require', false],
  ['postgres@127.0.0.1:PLAIN/postgres?sslmode=require', false],
  ['postgres@127.0.0.1:PLAIN/postgres?ssl=true', false],
  ['postgres@127.0.0.1:PLAIN/postgres?sslmode=requir', false],
  ['tls@127.0.0.1:SECURE/postgres?sslmode=require&sslrootcert=FOLDER/stranger.crt', false],
  ['tls@127.0.0.1:SECURE/postgres?sslmode=verify-ca', false],
  ['tls@127.0.0.1:SECURE/postgres?sslmode=verify-ca&sslrootcert=FOLDER/root.crt', true],
  ['tls@127.0.0.1:SECURE/postgres?sslmode=verify-full&sslrootcert=FOLDER/root.crt', false],
  ['tls@localhost:SECURE/postgres?sslmode=verify-full&sslrootcert=FOLDER/root.crt', true],
  ['tls@localhost:SECURE/postgres?sslmode=verify-full&sslrootcert=FOLDER/root.crt&hostaddr=127.0.0.1', true],
  ['tls@localhost:SECURE/postgres?sslmode=verify-full', false],
  ['certified@127.0.0.1:SECURE/postgres?sslcert=FOLDER/client.crt&sslkey=FOLDER/client.key', true],
  ['secret:a+b#c?@127.0.0.1:SECURE/postgres?sslmode=require&channel_binding=require', true],
  ['secret:a%2Bb%23c%3F@127.0.0.1:SECURE/postgres', true],
  ['127.0.0.1:SECURE?user=secret&password=a+b%23c%3F&dbname=postgres', true],
  ['secret:wrong@127.0.0.1:SECURE/postgres', false],
  ['postgres@127.0.0.1:CLOSED,127.0.0.1:PLAIN/postgres?target_session_attrs=read-write', true],
  ['postgres@/postgres?host=127.0.0.1,127.0.0.1&port=CLOSED,PLAIN', true],
])('as for psql, connecting to %s is %s', async (template, connects) => {
  const uri = fill(template);
  const psql = promisify(execFile)(join(PROGRAMS, 'psql'), ['-Xwc', 'select', uri]);
  expect({ psql: await works(psql), relay: await works(init(uri)) }).toEqual({
    psql: connects,
    relay: connects,
  });
});

test.each([
  ['secret:wrong@127.0.0.1:SECURE/postgres', /^password authentication failed for user "secret"$/],
  ['nobody@127.0.0.1:PLAIN/postgres', /^role "nobody" does not exist$/],
  ['tls@localhost:SECURE/postgres?sslrootcert=system', /certificate/],
  ['tls@localhost:SECURE/postgres?sslrootcert=system&sslmode=require', /needs sslmode=verify-full/],
  ['tls@127.0.0.1:SECURE/postgres?service=shop', /service/],
])('%s is refused with its cause', async (template, cause) => {
  await expect(init(fill(template))).rejects.toThrow(cause);
});

test.each(['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS'])(
  'sslrootcert=system trusts %s, and checks the name',
  async (name) => {
    const initAt = (host: string) =>
      spawnHookline(
        {
          HOOKLINE_RELAY_FROM: fill(`tls@${host}:SECURE/postgres?sslrootcert=system`),
          [name]: join(secure.folder, 'root.crt'),
        },
        { command: [process.execPath, MAIN, 'relay', '--init'] },
      ).exited;
    expect(await Promise.all(['localhost', '127.0.0.1'].map(initAt))).toEqual([0, 1]);
  },
);

test("Prisma's schema holds the outbox, beside another in the default schema", async () => {
  const uri = fill('postgres@127.0.0.1:PLAIN/postgres');
  await init(uri);
  const outbox = await openOutbox(`${uri}?schema=My%20App&connection_limit=5&pgbouncer=true`);
  await expect(outbox.first()).rejects.toThrow('relay --init');
  await outbox.init();
  await run(plain, `insert into "My App".hookline_outbox (org_id, type, data) values ('acme', 'a', '1')`);
  await outbox.lease('me', 1);
  const rows = await outbox.read(await outbox.waitingOrgs(), { rows: 9, bytes: 99 });
  expect(rows).toMatchObject([{ org: 'acme' }]);
  await outbox.delete(rows);
  expect(await outbox.first()).toBeUndefined();
  expect(await run(plain, 'select holder from "My App".hookline_outbox_lease')).toEqual([{ holder: 'me' }]);
  await outbox.close();
});

test('of several hosts the one that takes writes is used, also after a failover', async () => {
  const setReadOnly = (server: Server, value: string) =>
    run(server, `alter system set default_transaction_read_only = ${value}`, 'select pg_reload_conf()').then(
      () =>
        poll(async () => (await run(server, 'show transaction_read_only'))[0].transaction_read_only).toBe(
          value,
        ),
    );
  const holders = (server: Server) => run(server, 'select holder from hookline_outbox_lease');
  for (const { uri } of [plain, secure]) await init(uri);
  await setReadOnly(plain, 'on');
  const outbox = await openOutbox(fill('postgres@127.0.0.1:PLAIN,127.0.0.1:SECURE/postgres'));
  await outbox.lease('before', 1);

  await Promise.all([setReadOnly(secure, 'on'), setReadOnly(plain, 'off')]);
  await until(() => works(outbox.lease('after', 1)));
  expect([await holders(secure), await holders(plain)]).toEqual([
    [{ holder: 'before' }],
    [{ holder: 'after' }],
  ]);
  await outbox.close();
});

test.each([
  ['postgres://[::1]:6432,db/shop', {}, ['::1:6432 tls,plain', 'db:undefined tls,plain']],
  ['postgres://%2Frun%2Fpg:5433/shop?sslmode=require', {}, ['/run/pg:5433 plain']],
  ['postgres:///shop', { PGHOST: 'a,b', PGPORT: '1', PGSSLMODE: 'require' }, ['a:1 tls', 'b:1 tls']],
  ['postgresql://db:1/shop?sslmode=disable', { PGSSLMODE: 'require' }, ['db:1 plain']],
])('%s with %j is tried as %j', (uri, env, expected) => {
  const described = readPostgresUri(uri, env).hosts.map(
    (tries) => `${tries[0].host}:${tries[0].port} ${tries.map(({ ssl }) => (ssl ? 'tls' : 'plain'))}`,
  );
  expect(described).toEqual(expected);
});
