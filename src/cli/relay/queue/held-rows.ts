import type { ReadLimits, Row } from '../source.js';
import type { Message } from './queue.js';

/** The messages that a subscription has delivered and that are not yet acknowledged, in the order of their delivery. */
export class HeldRows {
  private readonly receivedAt = new Map<Row, Date>();
  private readonly byOrg = new Map<string, Set<Row>>();

  get orgs(): string[] {
    return [...this.byOrg.keys()];
  }

  get first(): [row: Row, receivedAt: Date] | undefined {
    return this.receivedAt.entries().next().value;
  }

  has(row: Row): boolean {
    return this.receivedAt.has(row);
  }

  /** True if its org had no other. */
  add(row: Row): boolean {
    const rows = this.byOrg.get(row.org) ?? new Set();
    this.byOrg.set(row.org, rows.add(row));
    this.receivedAt.set(row, new Date());
    return rows.size === 1;
  }

  remove(row: Row): void {
    this.receivedAt.delete(row);
    const rows = this.byOrg.get(row.org);
    if (rows?.delete(row) && rows.size === 0) this.byOrg.delete(row.org);
  }

  /** The orgs take turns, so that none fills the batch alone. */
  read(orgs: string[], limits: ReadLimits): Row[] {
    const turns = orgs.map((org) => this.byOrg.get(org)?.values());
    const rows: Row[] = [];
    let bytes = 0;
    for (const turn of turns) {
      if (rows.length >= limits.rows || bytes >= limits.bytes) break;
      const row = turn?.next().value;
      if (!row) continue;
      rows.push(row);
      bytes += (row.id as Message).body.length;
      turns.push(turn);
    }
    return rows;
  }
}
