// The chart, installed by helm into a real API server.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startApiServer, type ApiServer } from './api-server.js';
import { ALL_VALUES, CHART, helm, LEAST_VALUES } from './helm.js';

const NAMESPACE = '/api/v1/namespaces/hooks';
/** The longest that Helm takes. */
const RELEASE = 'r'.repeat(53);

let server: ApiServer;

const install = (values: object) =>
  helm(['upgrade', '--install', RELEASE, CHART, '--namespace', 'hooks'], values, server);

async function list(group: string, plural: string) {
  return JSON.parse((await server.send('GET', `/apis/${group}/v1/namespaces/hooks/${plural}`)).text).items;
}

beforeAll(async () => {
  server = await startApiServer();
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await server.send('POST', '/api/v1/namespaces', { metadata: { name: 'hooks', labels } });
  await server.send('POST', `${NAMESPACE}/serviceaccounts`, { metadata: { name: 'default' } });
  await install(LEAST_VALUES);
  // The Prometheus Operator's two kinds are unknown to a bare API server.
  await install({ ...ALL_VALUES, serviceMonitor: { enabled: false }, alerts: { enabled: false } });
});
afterAll(() => server?.stop());

test('it installs with the defaults, and upgrades to every option', async () => {
  expect(await list('apps', 'deployments')).toHaveLength(4);
  expect(await list('policy', 'poddisruptionbudgets')).toHaveLength(4);
  expect(await list('networking.k8s.io', 'ingresses')).toHaveLength(1);
  expect(await list('networking.k8s.io', 'networkpolicies')).toHaveLength(1);
});

test('its pods are admitted under the restricted Pod Security Standard', async () => {
  const admit = ({ metadata, spec }) =>
    server.send('POST', `${NAMESPACE}/pods?dryRun=All`, { metadata: { ...metadata, name: 'pod' }, spec });
  const pods = (await list('apps', 'deployments')).map(({ spec }) => spec.template);
  for (const pod of pods) expect(await admit(pod)).toMatchObject({ status: 201, warning: undefined });

  const asRoot = { ...pods[0], spec: { ...pods[0].spec, securityContext: {} } };
  expect(await admit(asRoot)).toMatchObject({ status: 403, text: expect.stringContaining('runAsNonRoot') });
});

test('a field that Kubernetes does not know fails the install', async () => {
  await expect(install({ ...LEAST_VALUES, api: { resources: { request: {} } } })).rejects.toThrow(
    /resources\.request/,
  );
});
