// Writes everything that is derived from the contract. With --check, only reports what is out of date.
import { cpSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { applyDifferences, findDifferences } from './generate/differences.js';
import { generateAll, generatedFolders } from './generate/outputs.js';
import { installAdvice, missingTools } from './generate/toolchain.js';

const root = dirname(import.meta.dirname);
const { check } = parseArgs({ options: { check: { type: 'boolean' } } }).values;

const missing = missingTools();
if (missing.length > 0) {
  console.error(installAdvice(missing));
  process.exit(1);
}

// Generating happens in a copy, so that a check or a failure leaves the checkout untouched.
const draft = mkdtempSync(join(tmpdir(), 'hookline-generate-'));
try {
  for (const input of ['buf.yaml', 'buf.gen.yaml', 'proto/hookline']) {
    cpSync(join(root, input), join(draft, input), { recursive: true });
  }
  symlinkSync(join(root, 'node_modules'), join(draft, 'node_modules'));
  process.chdir(draft);
  generateAll();

  const differences = findDifferences(generatedFolders, { actual: root, expected: draft });
  if (check) report(differences);
  else applyDifferences(differences, { actual: root, expected: draft });
} catch (error) {
  // A generator that exits with a status has already printed its reason.
  if (!error.status) throw error;
  process.exitCode = 1;
} finally {
  process.chdir(root);
  rmSync(draft, { recursive: true });
}

function report(differences) {
  if (differences.length === 0) return console.log('The generated code is up to date.');
  for (const { kind, path } of differences) console.error(`${kind}: ${path}`);
  console.error(
    'Run `npm run generate` and commit the result. The reference generators are those of Debian 12.',
  );
  process.exitCode = 1;
}
