import { execFileSync, type ExecFileSyncOptions } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { installTool } from '../../src/app/embedded/tool-cache.js';
import { packageRoot } from '../../src/support/package-root.js';

/** A built Hookline: this checkout, or another commit. */
export interface Build {
  label: string;
  root: string;
}

export const thisBuild: Build = { label: 'this', root: packageRoot };

export const distFile = ({ root }: Build, path: string) => join(root, 'dist', path);

/** One of the build's own modules, so that each build is driven by its own client and stores its own format. */
export function importFrom<Module>(build: Build, path: string): Promise<Module> {
  return import(pathToFileURL(distFile(build, path)).href);
}

function git(...args: string[]): Buffer {
  return execFileSync('git', args, { cwd: packageRoot, maxBuffer: Infinity, stdio: 'pipe' });
}

export function commitOf(ref: string): string {
  return git('rev-parse', '--short', '--verify', '--end-of-options', `${ref}^{commit}`).toString().trim();
}

/** Installs and builds a commit in the user's cache, unless it is there. */
export async function buildCommit(commit: string): Promise<Build> {
  const name = `commit-${commit}`;
  const root = await installTool(name, async (cwd) => {
    execFileSync('tar', ['-x'], { cwd, input: git('archive', commit) });
    const loud: ExecFileSyncOptions = { cwd, stdio: ['ignore', 2, 2] };
    for (const script of ['setup', 'build']) execFileSync(process.execPath, [`scripts/${script}.js`], loud);
  });
  return { label: commit, root };
}
