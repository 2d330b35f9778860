// No container engine is needed: bubblewrap lays out the files that the Dockerfile's last stage would have.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packageRoot } from '../../src/support/package-root.js';
import { spawnHookline } from '../support/process.js';

const lastStage = readFileSync(join(packageRoot, 'Dockerfile'), 'utf8')
  .split(/^FROM /m)
  .at(-1)!;
const wordsAfter = (start: string) =>
  [...lastStage.matchAll(new RegExp(`^${start} (.*)`, 'gm'))].map(([, words]) => words.split(' '));

/** The Node that runs the tests, with the libraries that it may have beside it. */
const nodeFolder = dirname(process.execPath);
const NODE_FILES = [process.execPath, join(nodeFolder, '../lib'), join(nodeFolder, '../usr')];

const LAYOUT = [
  ...['/usr', '/bin', '/lib', '/lib64', '/etc'].flatMap((path) => ['--ro-bind-try', path, path]),
  ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/usr/local/bin'],
  ...NODE_FILES.flatMap((path) => ['--dir', dirname(path), '--ro-bind-try', path, path]),
  ...wordsAfter('COPY --from=build')
    .flatMap((words) => words.slice(0, -1))
    .flatMap((path) => ['--ro-bind', path.replace('/app', packageRoot), path]),
  ...wordsAfter('RUN ln -s').flatMap((paths) => ['--symlink', ...paths]),
  ...['--chmod', '755', '/app', '--chdir', '/app', '--remount-ro', '/usr/local/bin', '--remount-ro', '/'],
];

const IMAGE_ENV = {
  // As for every process of the tests.
  AWS_EC2_METADATA_DISABLED: 'true',
  PATH: `${nodeFolder}:/usr/local/bin:/usr/bin:/bin`,
  ...Object.fromEntries(wordsAfter('ENV').flatMap((pairs) => pairs.map((pair) => pair.split('=')))),
};

export interface User {
  runAsUser: number;
  runAsGroup: number;
}

/** Starts a command as process 1 of a read-only file system. Only root can become `user`; others stay themselves. */
export function startContainer(command: string[], env: Record<string, string>, user: User) {
  const ids = [`--reuid=${user.runAsUser}`, `--regid=${user.runAsGroup}`, '--clear-groups'];
  const asUser = process.getuid!() === 0 ? ['setpriv', ...ids] : [];
  const variables = Object.entries({ ...IMAGE_ENV, ...env }).flatMap((pair) => ['--setenv', ...pair]);
  const isolation = ['--unshare-pid', '--as-pid-1', '--clearenv', ...variables, ...LAYOUT];
  const { pid, child, exited, output } = spawnHookline(
    {},
    { command: ['bwrap', ...isolation, '--', ...asUser, ...command] },
  );
  return {
    exited,
    output,
    hasEnded: () => child.exitCode !== null,
    /** bubblewrap passes no signal on. */
    signal(name: NodeJS.Signals) {
      if (child.exitCode !== null) return exited;
      const inner = Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8'));
      process.kill(inner || pid, name);
      return exited;
    },
  };
}
