// Prints the passed and failed tests of a `jest --json` report. A test file that crashed counts as one failure.
import { readFileSync } from 'node:fs';

const report = JSON.parse(readFileSync(process.argv[2], 'utf8'));
process.stdout.write(
  `${report.numPassedTests} ${report.numFailedTests + report.numRuntimeErrorTestSuites}\n`,
);
