import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chown, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { LOOPBACK, reservePort } from '../support/ports.js';
import { until } from '../support/until.js';

export const PROGRAMS = '/usr/lib/postgresql/15/bin';

/** PostgreSQL refuses to run as root. */
function owner() {
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  return process.getuid!() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined;
}

/** Debian's PostgreSQL on loopback, in a temporary folder. It takes any password. `files` go into that folder. */
export async function startPostgres(settings: string[] = [], files: Record<string, string> = {}) {
  if (!existsSync(PROGRAMS)) throw new Error('This needs PostgreSQL: sudo apt-get install postgresql-15');
  const folder = await mkdtemp(join(tmpdir(), 'hookline-postgres-'));
  const user = owner();
  if (user) await chown(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };
  const initArgs = ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  await promisify(execFile)(join(PROGRAMS, 'initdb'), initArgs, options);
  for (const [name, content] of Object.entries(files)) {
    await writeFile(join(folder, name), content, { mode: 0o600 });
    if (user) await chown(join(folder, name), user.uid, user.gid);
  }

  const port = await reservePort();
  const args = ['-D', folder, '-h', LOOPBACK, '-p', String(port), '-k', ''];
  const server = spawn(
    join(PROGRAMS, 'postgres'),
    [...args, ...settings.flatMap((each) => ['-c', each])],
    options,
  );
  const closed = once(server, 'close');
  let log = '';
  server.stderr.on('data', (text) => (log += text));
  await until(() => log.includes('ready to accept connections') || server.exitCode !== null);
  if (server.exitCode !== null) throw new Error(`PostgreSQL did not start:\n${log}`);
  return {
    uri: `postgres://postgres@${LOOPBACK}:${port}/postgres`,
    port,
    folder,
    async stop() {
      server.kill('SIGQUIT');
      await closed;
      await rm(folder, { recursive: true, force: true });
    },
  };
}
