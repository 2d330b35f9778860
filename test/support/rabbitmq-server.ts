import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createAuthority, createCertificate } from './certificates.js';
import { LOOPBACK, reservePort } from './ports.js';
import { startServerProcess } from './server-process.js';

const run = promisify(execFile);

/** The wrappers in /usr/sbin would switch to the system's user and its folders. */
const PROGRAMS = '/usr/lib/rabbitmq/bin';
const ADMIN = { username: 'admin', password: 'the-password-of-the-test-broker' };
const ERLANG_LOOPBACK = `{${LOOPBACK.replaceAll('.', ',')}}`;
/** Erlang would otherwise pin its schedulers to the same cores in every broker, and spin while idle. */
const ERLANG_FLAGS = `+S 2 +sbwt none +sbwtdcpu none +sbwtdio none -start_epmd false -kernel inet_dist_use_interface ${ERLANG_LOOPBACK}`;

export interface RabbitMqOptions {
  /** The names and addresses in the broker's certificate. */
  hosts?: string[];
  /** Makes the TLS listener refuse a client with no certificate from `authority`. */
  demandsClientCertificate?: boolean;
}

/** Debian's RabbitMQ on loopback, in a temporary folder, with a plain and a TLS listener. */
export async function startRabbitMq({
  hosts = [LOOPBACK, 'localhost'],
  demandsClientCertificate = false,
}: RabbitMqOptions = {}) {
  if (!existsSync(PROGRAMS)) throw new Error('This needs RabbitMQ: sudo apt-get install rabbitmq-server');
  const folder = await mkdtemp(join(tmpdir(), 'hookline-rabbitmq-'));
  const inFolder = (name: string) => join(folder, name);
  const [port, tlsPort, epmdPort, nodePort] = await Promise.all([
    reservePort(),
    reservePort(),
    reservePort(),
    reservePort(),
  ]);
  const authority = await createAuthority('Test broker root');
  const { key, cert } = await createCertificate(hosts, { issuer: authority });
  // In Erlang's own format, which saves the seconds that translating a rabbitmq.conf takes.
  const config = `[{rabbit, [
    {tcp_listeners, [{"${LOOPBACK}", ${port}}]},
    {ssl_listeners, [{"${LOOPBACK}", ${tlsPort}}]},
    {ssl_options, [
      {cacertfile, "${inFolder('ca.pem')}"}, {certfile, "${inFolder('cert.pem')}"}, {keyfile, "${inFolder('key.pem')}"},
      {verify, verify_peer}, {fail_if_no_peer_cert, ${demandsClientCertificate}}]},
    {default_user, <<"${ADMIN.username}">>}, {default_pass, <<"${ADMIN.password}">>}]}].`;
  const cookie = randomUUID();
  const files = {
    'rabbitmq.config': config,
    enabled_plugins: '[].',
    'ca.pem': authority.cert,
    'cert.pem': cert,
    'key.pem': key,
    '.erlang.cookie': cookie,
  };
  for (const [name, text] of Object.entries(files)) await writeFile(inFolder(name), text, { mode: 0o600 });

  const env = {
    PATH: process.env.PATH,
    LANG: 'C.UTF-8',
    HOME: folder,
    ERL_EPMD_ADDRESS: LOOPBACK,
    ERL_EPMD_PORT: String(epmdPort),
    RABBITMQ_NODENAME: 'rabbit@localhost',
    RABBITMQ_DIST_PORT: String(nodePort),
    RABBITMQ_CONF_ENV_FILE: inFolder('none'),
    RABBITMQ_CONFIG_FILE: inFolder('rabbitmq.config'),
    RABBITMQ_ADVANCED_CONFIG_FILE: inFolder('none.config'),
    RABBITMQ_ENABLED_PLUGINS_FILE: inFolder('enabled_plugins'),
    RABBITMQ_MNESIA_BASE: inFolder('data'),
    RABBITMQ_LOG_BASE: folder,
    RABBITMQ_LOGS: '-',
    RABBITMQ_SERVER_ERL_ARGS: ERLANG_FLAGS,
    RABBITMQ_CTL_ERL_ARGS: ERLANG_FLAGS,
    RABBITMQ_CTL_DIST_PORT_MIN: '0',
    RABBITMQ_CTL_DIST_PORT_MAX: '0',
    // With this the script becomes Erlang, where it would otherwise stay its parent and take the SIGKILL in its place.
    RUNNING_UNDER_SYSTEMD: 'true',
  };
  const options = { env, cwd: folder };
  const epmd = await startServerProcess(['epmd', '-d'], options, (log) => log.includes('epmd running'));
  const boot = () =>
    startServerProcess([join(PROGRAMS, 'rabbitmq-server')], options, (log) =>
      log.includes('Server startup complete'),
    );
  async function cleanUp() {
    await epmd.kill();
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
  let broker = await boot().catch(async (error: unknown) => {
    await cleanUp();
    throw error;
  });

  let lastCtl: Promise<unknown> = Promise.resolve();
  /** Runs rabbitmqctl, and gives what it printed. Two at once could draw the same name for their Erlang nodes. */
  function ctl(...args: string[]): Promise<string> {
    const next = async () =>
      (await run(join(PROGRAMS, 'rabbitmqctl'), ['--silent', ...args], options)).stdout;
    return (lastCtl = lastCtl.then(next, next)) as Promise<string>;
  }

  /** A queue's messages with the unacknowledged ones, which AMQP does not count. rabbitmqctl is too slow to poll. */
  async function depthOf(queue: string): Promise<number> {
    const call = run('erl_call', ['-address', `${LOOPBACK}:${nodePort}`, '-c', cookie, '-R', '-e'], options);
    call.child.stdin!
      .end(`{ok, Queue} = rabbit_amqqueue:lookup(rabbit_misc:r(<<"/">>, queue, <<"${queue}">>)),
      [{messages, All}] = rabbit_amqqueue:info(Queue, [messages]), All.\n`);
    const { stdout } = await call;
    const depth = /^\{ok, (\d+)\}/.exec(stdout)?.[1];
    if (!depth) throw new Error(`The broker did not count ${queue}: ${stdout}`);
    return Number(depth);
  }

  const login = `${ADMIN.username}:${ADMIN.password}`;
  return {
    ...ADMIN,
    port,
    tlsPort,
    /** Both are the administrator's, on the vhost `/`. */
    uri: `amqp://${login}@${LOOPBACK}:${port}`,
    tlsUri: `amqps://${login}@${LOOPBACK}:${tlsPort}`,
    /** Has issued the broker's certificate, and is trusted for those of clients. */
    authority,
    authorityFile: inFolder('ca.pem'),
    pid: () => broker.pid,
    log: () => broker.output(),
    ctl,
    depthOf,
    /** The permissions are patterns for the names of queues and exchanges. */
    async addUser(
      username: string,
      password: string,
      { vhost = '/', configure = '^$', write = '^$', read = '^$' } = {},
    ) {
      await ctl('add_user', username, password);
      await ctl('set_permissions', '--vhost', vhost, username, configure, write, read);
    },
    /** Raises the memory alarm, under which the broker stops reading from any connection that publishes. */
    blockPublishers: () => ctl('set_vm_memory_high_watermark', '0'),
    unblockPublishers: () => ctl('set_vm_memory_high_watermark', '0.4'),
    kill: () => broker.kill(),
    /** Starts on the same data and ports, after a SIGKILL if the broker still runs. */
    async restart() {
      await broker.kill();
      broker = await boot();
    },
    async stop() {
      await broker.kill();
      await cleanUp();
    },
  };
}

export type RabbitMq = Awaited<ReturnType<typeof startRabbitMq>>;
