import { execFile } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { readIfPresent, writePrivate } from './private-files.js';

const CLAIM_TRIES = 5;

interface Claimant {
  pid: number;
  /** Tells the process from a later one with the same pid. */
  startedAt: string | undefined;
  /** Set once the database is ready. */
  port?: number;
}

export interface Claim {
  announce: (port: number) => Promise<void>;
  release: () => Promise<void>;
}

/**
 * Claims a folder for this process, or names the process that holds it. Each process writes a claim of its own
 * and only then looks for others, so two cannot both win, and a dead one's claim needs no taking over.
 */
export async function claimFolder(folder: string): Promise<Claim | { heldBy: number }> {
  const claims = join(folder, 'claims');
  const path = join(claims, `${randomUUID()}.json`);
  const self: Claimant = { pid: process.pid, startedAt: await startTime(process.pid) };
  const release = () => rm(path, { force: true });
  await mkdir(claims, { recursive: true, mode: 0o700 });

  for (let tries = 1; ; tries++) {
    await writePrivate(path, JSON.stringify(self));
    const rival = (await readClaims(folder)).find((claim) => claim.alive && claim.path !== path);
    if (!rival) break;
    await release();
    if (tries === CLAIM_TRIES) return { heldBy: rival.pid };
    // The rival may have started at the same moment and stepped back too.
    await sleep(randomInt(20, 200));
  }

  async function announce(port: number) {
    await writePrivate(path, JSON.stringify({ ...self, port }));
    // Only now is it certain that they are dead, and not in another container: mongod has locked the data.
    for (const claim of await readClaims(folder)) if (!claim.alive) await rm(claim.path, { force: true });
  }
  return { announce, release };
}

/** The database port that the folder's living holder has announced. */
export async function announcedPort(folder: string): Promise<number | undefined> {
  return (await readClaims(folder)).find((claim) => claim.alive && claim.port)?.port;
}

async function readClaims(folder: string) {
  const names = await readdir(join(folder, 'claims')).catch(() => []);
  const claims = [];
  for (const name of names.filter((each) => each.endsWith('.json'))) {
    const path = join(folder, 'claims', name);
    const content = await readIfPresent(path);
    if (!content) continue;
    const claimant = JSON.parse(content) as Claimant;
    const startedAt = await startTime(claimant.pid);
    claims.push({ ...claimant, path, alive: startedAt !== undefined && startedAt === claimant.startedAt });
  }
  return claims;
}

/** When a process started, in the system's own terms; undefined if it has ended. */
async function startTime(pid: number): Promise<string | undefined> {
  if (process.platform !== 'linux') {
    const env = { PATH: process.env.PATH, TZ: 'UTC' };
    const listing = promisify(execFile)('ps', ['-o', 'lstart=', '-p', String(pid)], { env });
    return (await listing.catch(() => undefined))?.stdout;
  }
  const stat = await readIfPresent(`/proc/${pid}/stat`).catch(() => undefined);
  if (!stat) return undefined;
  // proc(5): the state and the start time are the 1st and the 20th field after the command's name.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const boot = await readIfPresent('/proc/sys/kernel/random/boot_id');
  return fields[0] === 'Z' ? undefined : [boot?.trim(), fields[19]].join(' ');
}
