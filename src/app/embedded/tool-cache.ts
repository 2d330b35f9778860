import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readlink, rm, stat, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, isAbsolute, join } from 'node:path';

const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

export function cacheFolder(): string {
  const configured = process.env.XDG_CACHE_HOME ?? '';
  return join(isAbsolute(configured) ? configured : join(homedir(), '.cache'), 'hookline');
}

/** The folder of a finished install, if there is one. */
export function cachedTool(name: string): string | undefined {
  const link = join(cacheFolder(), name);
  return existsSync(link) ? link : undefined;
}

/**
 * Returns the tool's folder, at once if it is installed. Each install fills a folder of its own, and a link to that
 * folder marks it finished. So an interrupted install is never found, and of two at once the first to finish wins.
 */
export async function installTool(name: string, fill: (folder: string) => Promise<unknown>): Promise<string> {
  const link = join(cacheFolder(), name);
  if (cachedTool(name)) return link;
  await mkdir(cacheFolder(), { recursive: true });
  await removeAbandoned(name);
  const folder = await mkdtemp(`${link}_`);
  try {
    await fill(folder);
    await symlink(basename(folder), link);
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    if (!cachedTool(name)) throw error;
  }
  return link;
}

async function removeAbandoned(name: string): Promise<void> {
  const link = join(cacheFolder(), name);
  const finished = await readlink(link).catch(() => undefined);
  if (finished && !cachedTool(name)) await rm(link, { force: true });
  for (const entry of await readdir(cacheFolder())) {
    if (!entry.startsWith(`${name}_`) || entry === finished) continue;
    const folder = join(cacheFolder(), entry);
    const changedAt = (await stat(folder).catch(() => undefined))?.mtimeMs ?? Date.now();
    if (Date.now() - changedAt > ABANDONED_AFTER_MS) await rm(folder, { recursive: true, force: true });
  }
}
