import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent, request } from 'undici';
import { LOOPBACK, reservePort } from '../support/ports.js';
import { answers, startServerProcess } from '../support/server-process.js';
import { condaProgram } from './helm.js';

const ETCD = await condaProgram('etcd', '3.4', 'etcd');
const API_SERVER = await condaProgram('kubernetes-server', '1.34', 'kube-apiserver');

const flags = (values: object) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/** A real kube-apiserver and its etcd, on loopback. It has no controller or node, so it stores objects and runs none. */
export async function startApiServer() {
  const cwd = await mkdtemp(join(tmpdir(), 'hookline-kubernetes-'));
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  await writeFile(join(cwd, 'accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
  await writeFile(join(cwd, 'tokens.csv'), `${token},tester,tester,system:masters\n`);

  const etcdUrl = `http://${LOOPBACK}:${await reservePort()}`;
  const peerUrl = `http://${LOOPBACK}:${await reservePort()}`;
  const port = await reservePort();
  const url = `https://${LOOPBACK}:${port}`;
  const etcdFlags = flags({
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
  });
  const serverFlags = flags({
    'etcd-servers': etcdUrl,
    'bind-address': LOOPBACK,
    'advertise-address': LOOPBACK,
    'external-hostname': LOOPBACK,
    'secure-port': port,
    // The Service `kubernetes` may not lead to loopback, and no pod is there to use it.
    'endpoint-reconciler-type': 'none',
    // Services are numbered from this range, and nothing dials them.
    'service-cluster-ip-range': '127.96.0.0/24',
    'cert-dir': cwd,
    'token-auth-file': 'tokens.csv',
    'service-account-issuer': url,
    'service-account-key-file': 'accounts.key',
    'service-account-signing-key-file': 'accounts.key',
  });
  const caFile = join(cwd, 'apiserver.crt');

  async function send(method: 'GET' | 'POST', path: string, body?: object) {
    const answer = await request(url + path, {
      method,
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
      dispatcher: new Agent({ connect: { ca: await readFile(caFile) }, pipelining: 0 }),
    });
    return { status: answer.statusCode, warning: answer.headers.warning, text: await answer.body.text() };
  }

  const processes = [
    await startServerProcess([ETCD, ...etcdFlags], { cwd }, () => answers(`${etcdUrl}/health`)),
  ];
  async function stop() {
    await Promise.all(processes.map((each) => each.kill()));
    await rm(cwd, { recursive: true });
  }
  const isReady = async () => (await send('GET', '/readyz').catch(() => undefined))?.status === 200;
  try {
    processes.push(await startServerProcess([API_SERVER, ...serverFlags], { cwd }, isReady));
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, token, caFile, send, stop };
}

export type ApiServer = Awaited<ReturnType<typeof startApiServer>>;
