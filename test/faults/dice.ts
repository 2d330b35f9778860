import { createHash } from 'node:crypto';

/** By default it comes from the start time of the process, so that all files of a run share it. */
export const SEED = process.env.HOOKLINE_TEST_SEED || String(Math.floor(performance.timeOrigin) % 1e6);

/** Random choices that follow from the seed and a name, so that no user of dice disturbs another's sequence. */
export class Dice {
  private rolls = 0;

  constructor(private readonly name: string) {}

  for(part: string) {
    return new Dice(`${this.name} ${part}`);
  }

  /** Both ends included. */
  between(min: number, max: number) {
    const roll = createHash('sha256').update(`${SEED} ${this.name} ${this.rolls++}`).digest().readUInt32BE();
    return min + (roll % (max - min + 1));
  }

  oneIn(count: number) {
    return this.between(1, count) === 1;
  }

  pick<Item>(items: Item[]): Item {
    return items[this.between(0, items.length - 1)];
  }
}
