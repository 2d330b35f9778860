// What the chart renders, and the values that it refuses.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import ipaddr from 'ipaddr.js';
import { parse } from 'yaml';
import { isPublicAddress } from '../../src/rules/network/address-policy.js';
import { packageRoot } from '../../src/support/package-root.js';
import { blocksOf } from '../examples/pages.js';
import { ALL_VALUES, CHART, helm, LEAST_VALUES, render, selects, type Rendered } from './helm.js';

const read = (path: string) => readFileSync(join(packageRoot, path), 'utf8');

let all: Rendered;
beforeAll(async () => {
  all = await render(ALL_VALUES);
});

const pods = () => all.ofKind('Deployment').map(({ spec }) => spec.template);
const podOf = (component: string) => pods().find(({ spec }) => spec.containers[0].name === component);
const selectedBy = (selector) =>
  pods()
    .filter(({ metadata }) => selects(selector, metadata))
    .map(({ spec }) => spec.containers[0].name);

test('helm lint has no complaint', async () => {
  expect(await helm(['lint', '--strict', CHART], ALL_VALUES)).toContain('0 chart(s) failed');
});

test("by default there are the three roles alone, at the package's version", async () => {
  const { objects, ofKind } = await render(LEAST_VALUES, 'shop');
  expect(objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`).sort()).toEqual(
    ['Deployment', 'PodDisruptionBudget', 'Service'].flatMap((kind) =>
      ['api', 'gateway', 'worker'].map((role) => `${kind} shop-hookline-${role}`),
    ),
  );
  const { version } = JSON.parse(read('package.json'));
  for (const { spec } of ofKind('Deployment')) {
    expect(spec.replicas).toBe(2);
    expect(spec.template.spec.containers[0].image).toBe(`registry.example.com/hookline:${version}`);
  }
});

test('each Service and disruption budget selects one component', () => {
  const components = [['api'], ['worker'], ['gateway'], ['relay']];
  expect(all.ofKind('Service').map(({ spec }) => selectedBy(spec.selector))).toEqual(components);
  expect(all.ofKind('PodDisruptionBudget').map(({ spec }) => selectedBy(spec.selector.matchLabels))).toEqual(
    components,
  );
});

test('a component gets only the secrets that it uses, and the chart holds none', () => {
  const secretsOf = (component: string) =>
    podOf(component).spec.containers[0].env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef.key ?? []);
  expect(secretsOf('api')).toContain('HOOKLINE_ADMIN_KEY');
  expect(secretsOf('worker')).not.toContain('HOOKLINE_ADMIN_KEY');
  expect(secretsOf('gateway')).toEqual([]);
  expect(secretsOf('relay')).toEqual(['HOOKLINE_RELAY_FROM', 'HOOKLINE_KEY']);
  expect(all.ofKind('Secret')).toEqual([]);
});

test("a component's own values reach its pod and no other", () => {
  const { env, volumeMounts, podAnnotations, podSpec } = ALL_VALUES.worker;
  expect(podOf('worker')).toMatchObject({
    metadata: { annotations: podAnnotations },
    spec: {
      ...podSpec,
      imagePullSecrets: [{ name: 'registry' }],
      containers: [{ image: 'registry.example.com/hookline:1.10', volumeMounts }],
    },
  });
  expect(podOf('worker').spec.containers[0].env).toContainEqual(env[0]);
  expect(podOf('api').spec.containers[0].env).not.toContainEqual(env[0]);
  expect(podOf('relay').spec.containers[0].args).toEqual(ALL_VALUES.relay.args);
  expect(all.ofKind('Deployment').map(({ spec }) => spec.replicas)).toEqual([undefined, 2, 2, 2]);
});

test("the Ingress leads to the gateway's REST port", () => {
  const [{ host, http }] = all.ofKind('Ingress')[0].spec.rules;
  const { name, port } = http.paths[0].backend.service;
  const { spec } = all.ofKind('Service').find(({ metadata }) => metadata.name === name);
  expect([host, selectedBy(spec.selector)]).toEqual(['hooks.example.com', ['gateway']]);
  expect(spec.ports).toContainEqual(expect.objectContaining({ ...port, port: 8080 }));
});

test('the ServiceMonitor scrapes every component, and the alert rules are those of the manual', () => {
  const [monitor] = all.ofKind('ServiceMonitor');
  const [rules] = all.ofKind('PrometheusRule');
  for (const { metadata, spec } of all.ofKind('Service')) {
    expect(selects(monitor.spec.selector.matchLabels, metadata)).toBe(true);
    expect(spec.ports.map(({ name }) => name)).toContain(monitor.spec.endpoints[0].port);
  }
  expect(rules.spec).toEqual(parse(read('docs/monitoring/alerts.yml')));
  for (const { metadata } of [monitor, rules]) expect(metadata.labels.release).toBe('prometheus');
});

test('the NetworkPolicy lets workers reach the addresses that Hookline calls public, and no private one', () => {
  const [{ spec }] = all.ofKind('NetworkPolicy');
  expect(selectedBy(spec.podSelector.matchLabels)).toEqual(['worker']);
  expect(spec.egress.at(-1)).toEqual(ALL_VALUES.networkPolicy.alsoAllow[0]);

  const blocks = spec.egress
    .flatMap(({ to }) => to.flatMap(({ ipBlock }) => ipBlock ?? []))
    .map(({ cidr, except = [] }) => [cidr, ...except].map((range) => ipaddr.parseCIDR(range)));
  function isAllowed(text: string) {
    const address = ipaddr.parse(text);
    const holds = (range) => range[0].kind() === address.kind() && address.match(range);
    return blocks.some(([range, ...exceptions]) => holds(range) && !exceptions.some(holds));
  }
  const everyFirstTwoBytes = Array.from({ length: 2 ** 16 }, (_, n) => `${n >> 8}.${n & 255}.0.9`);
  const special = ['168.63.129.16', '168.63.129.17', '2606:4700::1', 'fd00:ec2::254', 'fe80::1', '::1'];
  const misjudged = [...everyFirstTwoBytes, ...special].filter((ip) => isAllowed(ip) !== isPublicAddress(ip));
  expect(misjudged).toEqual([]);
});

test("the manual's values render", async () => {
  const examples = blocksOf(read('docs/kubernetes.md'), 'yaml').map((text) => parse(text));
  const { ofKind } = await render(Object.assign({}, ...examples));
  expect(ofKind('Deployment')).toHaveLength(4);
});

test.each([
  ['no image', { image: {} }, '/image/repository'],
  ['a misspelt value', { worker: { replica: 3 } }, '/worker/replica'],
  ['an Ingress with no host', { ingress: { enabled: true } }, '/ingress/host'],
  ['a pod that would run as root', { api: { podSpec: { securityContext: {} } } }, 'securityContext'],
  ['a secret among the settings', { settings: { MONGODB_URI: 'x' } }, 'put this in the Secret hookline'],
  ['a port that no probe would find', { settings: { HOOKLINE_HTTP_PORT: 80 } }, 'the chart decides'],
])('it refuses %s', async (_, values, message) => {
  await expect(render({ ...LEAST_VALUES, ...values })).rejects.toThrow(message);
});
