type Step = () => unknown;

/** Owns processes, connections and folders, and ends them in the reverse order of their making. */
export class Scope {
  private readonly steps: Step[] = [];
  private closing: Promise<void> | undefined;

  get isClosing(): boolean {
    return this.closing !== undefined;
  }

  /** Work that an interruption has overtaken is undone at once, and goes no further. */
  defer(step: Step): void {
    if (this.closing) {
      void attempt(step);
      throw new Error('The benchmark is stopping');
    }
    this.steps.push(step);
  }

  async within<T>(work: (inner: Scope) => Promise<T>): Promise<T> {
    const inner = new Scope();
    this.defer(() => inner.close());
    return work(inner).finally(() => inner.close());
  }

  close(): Promise<void> {
    return (this.closing ??= this.unwind());
  }

  private async unwind(): Promise<void> {
    for (const step of this.steps.splice(0).reverse()) await attempt(step);
  }
}

async function attempt(step: Step): Promise<void> {
  try {
    await step();
  } catch (error) {
    console.error(`Could not clean up: ${error}`);
  }
}
