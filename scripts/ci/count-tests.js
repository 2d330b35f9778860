// Prints the passed and failed tests of a `jest --json` report, and adds the failures to a file. A test file that
// crashed counts as one failure.
import { appendFileSync, readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { stripVTControlCharacters } from 'node:util';

const [reportFile, failuresFile] = process.argv.slice(2);
const report = JSON.parse(readFileSync(reportFile, 'utf8'));

const SHOWN_CHARACTERS = 500;

for (const { name, status, message, assertionResults } of report.testResults) {
  const failed = assertionResults.filter((test) => test.status === 'failed');
  const crashed =
    status === 'failed' && failed.length === 0 ? [{ fullName: '', failureMessages: [message] }] : [];
  for (const { fullName, failureMessages } of [...failed, ...crashed]) {
    const text = stripVTControlCharacters(failureMessages[0]);
    const place = /test\/\S+:\d+/.exec(text)?.[0] ?? relative('', name);
    const cause = text
      .replace(/\n\s+at .*/g, '')
      .replace(/\s+/g, ' ')
      .slice(0, SHOWN_CHARACTERS);
    appendFileSync(failuresFile, `${place} ${fullName}\n  ${cause}\n`);
  }
}
process.stdout.write(
  `${report.numPassedTests} ${report.numFailedTests + report.numRuntimeErrorTestSuites}\n`,
);
