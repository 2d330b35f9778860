import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { installCondaPackage } from '../../src/app/embedded/conda-forge.js';
import { packageRoot } from '../../src/support/package-root.js';
import { LOOPBACK, reservePort } from '../support/ports.js';

export const CHART = join(packageRoot, 'deploy/helm');

export async function condaProgram(name: string, version: string, program: string) {
  return join(await installCondaPackage({ name, version, programs: [program] }, console.error), program);
}

const HELM = await condaProgram('kubernetes-helm', '4.2', 'helm');

export const LEAST_VALUES = { image: { repository: 'registry.example.com/hookline' } };

export const ALL_VALUES = {
  image: { ...LEAST_VALUES.image, tag: '1.10', pullSecrets: ['registry'] },
  settings: { HOOKLINE_RETENTION: '30d', HOOKLINE_ALLOW_PORTS: 8443, NODE_EXTRA_CA_CERTS: '/ca/ca.pem' },
  listenAddress: '::',
  api: { replicas: null },
  worker: {
    env: [{ name: 'OTEL_SERVICE_NAME', value: 'sender' }],
    volumeMounts: [{ name: 'ca', mountPath: '/ca' }],
    podAnnotations: { 'example.com/team': 'hooks' },
    podSpec: { nodeSelector: { pool: 'egress' }, volumes: [{ name: 'ca', configMap: { name: 'ca' } }] },
  },
  relay: { enabled: true, args: ['--poll', '1s'] },
  ingress: {
    enabled: true,
    host: 'hooks.example.com',
    className: 'traefik',
    annotations: { 'cert-manager.io/cluster-issuer': 'public' },
    tlsSecretName: 'hooks-tls',
  },
  serviceMonitor: { enabled: true, labels: { release: 'prometheus' } },
  alerts: { enabled: true, labels: { release: 'prometheus' } },
  networkPolicy: {
    enabled: true,
    alsoAllow: [{ to: [{ podSelector: { matchLabels: { app: 'mongodb' } } }], ports: [{ port: 27017 }] }],
  },
};

export interface Cluster {
  url: string;
  token?: string;
  caFile?: string;
}

/** Runs helm with none of the developer's own clusters or settings. With no cluster, it is given a closed port. */
export async function helm(args: string[], values: object, cluster?: Cluster): Promise<string> {
  const { url, token, caFile } = cluster ?? { url: `https://${LOOPBACK}:${await reservePort()}` };
  const home = await mkdtemp(join(tmpdir(), 'hookline-helm-'));
  const env = { PATH: process.env.PATH, HOME: home, KUBECONFIG: join(home, 'kubeconfig') };
  const kubeconfig = {
    clusters: [{ name: 'test', cluster: { server: url, 'certificate-authority': caFile } }],
    users: [{ name: 'test', user: { token } }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    'current-context': 'test',
  };
  try {
    await writeFile(env.KUBECONFIG, JSON.stringify(kubeconfig), { mode: 0o600 });
    await writeFile(join(home, 'values.json'), JSON.stringify(values));
    return (await promisify(execFile)(HELM, [...args, '--values', 'values.json'], { env, cwd: home })).stdout;
  } finally {
    await rm(home, { recursive: true });
  }
}

export async function render(values: object, release = 'hookline') {
  const documents = parseAllDocuments(await helm(['template', release, CHART], values));
  // Kubernetes would take the last of two equal keys.
  expect(documents.flatMap(({ errors }) => errors)).toEqual([]);
  const objects = documents.map((document) => document.toJS()).filter(Boolean);
  return { objects, ofKind: (kind: string) => objects.filter((object) => object.kind === kind) };
}

export type Rendered = Awaited<ReturnType<typeof render>>;

export const selects = (selector: Record<string, string>, { labels }: { labels: Record<string, string> }) =>
  Object.entries(selector).every(([name, value]) => labels[name] === value);
