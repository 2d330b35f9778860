// Runs a command with the Dockerfile's major version of Node first on PATH:
//
//   node scripts/ci/on-image-node.js npm test
//
// That Node is conda-forge's. For arm64 conda-forge has none, and under QEMU its x86-64 build crashes whenever it
// starts a process. So there it is Debian's, which needs bubblewrap and patchelf.
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const root = join(import.meta.dirname, '../..');
const command = process.argv.slice(2);
if (command.length === 0) throw new Error('Usage: node scripts/ci/on-image-node.js COMMAND...');
const [, version] = /^FROM node:(\d+)/m.exec(readFileSync(join(root, 'Dockerfile'), 'utf8'));

execFileSync(process.execPath, [join(root, 'scripts/build.js')], { stdio: 'inherit' });
const { installCondaPackage } = await import('../../dist/src/app/embedded/conda-forge.js');
const { installTool } = await import('../../dist/src/app/embedded/tool-cache.js');

async function condaNode() {
  const bin = await installCondaPackage({ name: 'nodejs', version, programs: ['node'] }, console.error);
  return { bin, prefix: [] };
}

async function debianNode() {
  const name = `debian-nodejs-${version}`;
  const script = join(import.meta.dirname, 'unpack-debian-node.sh');
  const unpack = async (folder) => execFileSync('sh', [script, folder], { stdio: 'inherit' });
  const folder = await installTool(name, unpack);
  // Debian's Node reads `fetch` and its parser from this path.
  const shared = '/usr/share/nodejs';
  const prefix = ['bwrap', '--dev-bind', '/', '/', '--ro-bind', join(folder, shared), shared, '--'];
  return { bin: join(folder, 'bin'), prefix };
}

const { bin, prefix } = await (process.platform === 'linux' && process.arch === 'arm64'
  ? debianNode()
  : condaNode());

function run(words, options) {
  const [program, ...args] = [...prefix, ...words];
  const env = { ...process.env, PATH: bin + delimiter + process.env.PATH };
  const result = spawnSync(program, args, { env, ...options });
  if (result.error) throw result.error;
  return result;
}

// Until Debian 14 is released, it may move on to a later Node.
const found = run(['node', '--print', 'process.versions.node'], { stdio: [0, 'pipe', 2] }).stdout.toString();
if (!(parseInt(found) >= Number(version))) throw new Error(`Wanted Node ${version}, and found "${found}".`);
console.error(`Running on Node ${found.trim()}.`);
process.exitCode = run(command, { stdio: 'inherit' }).status ?? 1;
