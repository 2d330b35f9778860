// Jest refuses `import()` from the end of one test to the start of the next, even while concurrent tests still run.
import Runtime from 'jest-runtime';

export default class extends Runtime {
  #running = 0;

  enterTestCode() {
    this.#running++;
    super.enterTestCode();
  }

  leaveTestCode() {
    if (--this.#running === 0) super.leaveTestCode();
  }
}
