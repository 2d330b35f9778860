import { errorLines } from '../terminal/error-lines.js';
import { bar, count, note, print, progress } from '../terminal/output.js';
import { clientFor, type Access } from './access.js';
import type { Entry, Kind, Outcome, Source } from './items.js';
import { Listings } from './listings.js';
import { takeAll } from './take-all.js';
import type { Choices } from './taking.js';
import { serverWriter } from './writer.js';

const headings: Record<Kind, string> = { org: 'Orgs', eventType: 'Event types', endpoint: 'Endpoints' };

const kindOf = (entry: Entry) => ('item' in entry ? entry.item.kind : entry.kind);

const UNKNOWN_TO_DRY_RUN =
  "It cannot know the server's HOOKLINE_ENDPOINT_DEFAULTS, and takes HOOKLINE_ALLOW_PORTS and HOOKLINE_ALLOW_DESTINATIONS from this environment.";

class Tally {
  done = 0;
  troubled = 0;
  private readonly results = new Map<string, Map<string, number>>();

  add(entry: Entry, { result, problems }: Outcome): void {
    this.done++;
    if (problems.length > 0) this.troubled++;
    const kind = kindOf(entry);
    const heading = kind ? headings[kind] : 'Other entries';
    const counts = this.results.get(heading) ?? new Map<string, number>();
    this.results.set(heading, counts.set(result, (counts.get(result) ?? 0) + 1));
  }

  summary(): string[] {
    const lines = [...this.results].map(
      ([heading, counts]) =>
        `${heading}: ${[...counts].map(([result, amount]) => `${amount} ${result}`).join(', ')}.`,
    );
    if (this.troubled > 0)
      lines.push(`${count(this.troubled, 'entry needs', 'entries need')} attention; see above.`);
    return lines;
  }
}

function checkKeys(access: Access, { needs }: Source): void {
  for (const need of needs) {
    clientFor(need, access);
    const { expiresAt } = access.caller;
    if (need === 'endpoint' && expiresAt)
      note(`HOOKLINE_KEY expires at ${expiresAt.toISOString()}, and its endpoints are disabled then.`);
  }
}

/** Takes all that it can, names each entry that fell short, and sums up. */
export async function runImport(
  access: Access,
  source: Source,
  { dryRun, signal, ...choices }: Choices & { dryRun?: boolean; signal: AbortSignal },
): Promise<void> {
  checkKeys(access, source);
  const writer = dryRun ? (await import('./rehearsal.js')).rehearsingWriter(access) : serverWriter(access);
  const tally = new Tally();

  async function report(entry: Entry, outcome: Outcome): Promise<void> {
    const { place } = entry;
    const { remarks: fromSource = [] } = 'item' in entry ? entry : {};
    const remarks = [...fromSource, ...(outcome.remarks ?? [])];
    tally.add(entry, outcome);
    for (const text of [...(outcome.changes ?? []), ...outcome.problems, ...remarks])
      note(`${place}: ${text}`);
    if (access.session.json) await print(JSON.stringify({ place, kind: kindOf(entry), ...outcome, remarks }));
    progress(source.total === undefined ? `${tally.done} done` : bar(tally.done, source.total));
  }

  try {
    await takeAll({ ...choices, access, listings: new Listings(access), writer, source }, report, signal);
    if (tally.done === 0) note('There was nothing to import.');
  } catch (error) {
    note(...(signal.aborted ? ['Interrupted.'] : errorLines(error)));
    note('The import stopped early. Run it again: nothing is made twice.');
    process.exitCode = 1;
  }
  note(...tally.summary());
  if (dryRun)
    note(
      'This was a dry run, which changed nothing.',
      ...(source.updatesEventTypes ? [] : [UNKNOWN_TO_DRY_RUN]),
    );
  if (tally.troubled > 0) process.exitCode = 1;
}
