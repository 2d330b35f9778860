import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';
import { packageRoot } from '../../src/support/package-root.js';
import { resetCodes, startLossyProxy } from '../client/lossy-proxy.js';
import { createAuthority, createCertificate } from '../support/certificates.js';
import { useHookline } from '../support/harness.js';
import { reservePort } from '../support/ports.js';

/** What the tests in another language need: its toolchain, a real Hookline, proxies, certificates and a folder. */
export function useNativeTests() {
  const scratch = mkdtempSync(join(tmpdir(), 'hookline-languages-'));
  const env: NodeJS.ProcessEnv = { ...process.env, HOOKLINE_TEST_CERTIFICATES: scratch };

  const hookline = useHookline(async () => {
    await run('scripts/ci/install-toolchains.sh', []);
    env.HOOKLINE_TEST_RECEIVER_PORT = String(await reservePort());
    return {
      allow: ['http', 'amqps'].map((scheme) => `${scheme}://127.0.0.1:${env.HOOKLINE_TEST_RECEIVER_PORT}`),
      env: { HOOKLINE_DESTINATION_KINDS: 'rabbitmq', HOOKLINE_ORG_GRACE: '1d' },
    };
  });

  const proxies = [];
  afterAll(() => proxies.forEach((proxy) => proxy.stop()));

  beforeAll(async () => {
    env.HOOKLINE_TEST_ADDRESS = hookline.grpcAddress;
    env.HOOKLINE_ADMIN_KEY = hookline.adminKey;
    env.HOOKLINE_KEY = (
      await hookline.newOrg({ scopes: ['webhook:manage', 'webhook:read', 'event:emit', 'event:manage'] })
    ).token;
    for (const [name, code] of Object.entries(resetCodes)) {
      const proxy = await startLossyProxy(hookline.grpcAddress, code);
      proxies.push(proxy);
      env[`HOOKLINE_TEST_RESET_${name}`] = proxy.address;
    }
    const issuer = await createAuthority();
    const server = await createCertificate(['localhost'], { issuer });
    for (const [name, pem] of Object.entries({ ca: issuer.cert, ...server })) {
      writeFileSync(join(scratch, `${name}.pem`), pem);
    }
  });
  afterAll(() => rmSync(scratch, { recursive: true }));

  /** Resolves with all that a program printed, and rejects with the same when it fails. */
  function run(program: string, args: string[], more: NodeJS.ProcessEnv = {}): Promise<string> {
    return new Promise((resolve, reject) => {
      execFile(program, args, { cwd: packageRoot, env: { ...env, ...more } }, (error, stdout, stderr) => {
        if (error) reject(new Error(`${error.message}\n${stdout}`));
        else resolve(stdout + stderr);
      });
    });
  }

  /** Saves the manual's examples in a language as one file that talks to this Hookline. */
  function saveExamples(language: string, name: string): string {
    const manual = readFileSync(join(packageRoot, 'docs/clients.md'), 'utf8');
    const blocks = [...manual.matchAll(/^```(\w+)\n(.*?)^```/gms)].filter(([, tag]) => tag === language);
    const source = blocks.map(([, , code]) => code).join('\n');
    writeFileSync(join(scratch, name), source.replaceAll('127.0.0.1:50051', hookline.grpcAddress));
    return join(scratch, name);
  }

  return { scratch, run, saveExamples };
}
