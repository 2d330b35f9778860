// What processes have used, from /proc. Nothing is known on a system other than Linux.
import { readFile } from 'node:fs/promises';

const MS_PER_TICK = 10;

async function sumOver(pids: number[], file: string, read: (text: string) => number) {
  if (process.platform !== 'linux' || pids.length === 0) return undefined;
  const texts = await Promise.all(pids.map((pid) => readFile(`/proc/${pid}/${file}`, 'utf8')));
  return texts.reduce((sum, text) => sum + read(text), 0);
}

/** The most that each process has had resident, added up. */
export function peakResidentMb(pids: number[]): Promise<number | undefined> {
  return sumOver(pids, 'status', (text) => (Number(/VmHWM:\s*(\d+)/.exec(text)![1]) * 1024) / 1e6);
}

/** User and system time of all threads. */
function cpuMs(pids: number[]): Promise<number | undefined> {
  return sumOver(pids, 'stat', (text) => {
    const [user, system] = text
      .slice(text.lastIndexOf(')') + 2)
      .split(' ')
      .slice(11, 13);
    return (Number(user) + Number(system)) * MS_PER_TICK;
  });
}

export interface Metered {
  /** The sender's own processes. */
  pids: number[];
  databasePid?: number;
  roundTrips?(): Promise<number>;
}

export type Cost = Partial<Record<'ownCpuMs' | 'databaseCpuMs' | 'roundTrips', number>>;

/** Returns the function that gives what each of so many deliveries has cost since. */
export async function startMeter({ pids, databasePid, roundTrips }: Metered) {
  const read = async () => [
    await roundTrips?.(),
    await cpuMs(pids),
    await cpuMs(databasePid ? [databasePid] : []),
  ];
  const start = await read();
  return async (deliveries: number): Promise<Cost> => {
    const [roundTrips, ownCpuMs, databaseCpuMs] = (await read()).map(
      (end, index) => end && (end - start[index]!) / deliveries,
    );
    return { ownCpuMs, databaseCpuMs, roundTrips };
  };
}
