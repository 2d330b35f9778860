// Stands in for the kubelet and the cluster's DNS. Each pod has an address of its own on loopback, and its rendered ports.
import { randomInt } from 'node:crypto';
import { until } from '../support/until.js';
import { startContainer } from './container.js';
import { selects, type Rendered } from './helm.js';

/** The data of each Secret, by its name. */
export type Secrets = Record<string, Record<string, string>>;

export function podsOf(rendered: Rendered, secrets: Secrets) {
  const network = `127.${randomInt(1, 255)}.${randomInt(256)}`;
  const pods = rendered.ofKind('Deployment').map(({ spec: { template } }, index) => ({
    ...template,
    container: template.spec.containers[0],
    address: `${network}.${index + 1}`,
  }));
  const started: ReturnType<typeof startContainer>[] = [];

  const urlOf = ({ address, container }, portName: string) =>
    `http://${address}:${container.ports.find(({ name }) => name === portName).containerPort}`;

  /** Where a Service's URL leads. Throws if that is nowhere, so that no name is ever looked up. */
  function resolve(url: string) {
    const { hostname, port } = new URL(url);
    const { spec } = rendered.ofKind('Service').find(({ metadata }) => metadata.name === hostname);
    const pod = pods.find(({ metadata }) => selects(spec.selector, metadata));
    return urlOf(pod, spec.ports.find((each) => each.port === Number(port)).targetPort);
  }

  /** The only changes to what was rendered: the pod's address for every address, and for a Service's name. */
  function onLoopback(text: string, address: string) {
    if (text === '0.0.0.0') return address;
    return /^http:\/\/[a-z]/.test(text) ? resolve(text) : text;
  }

  function envOf({ container, address }) {
    const pairs = container.env.flatMap(({ name, value, valueFrom }) => {
      if (!valueFrom) return [[name, onLoopback(value.replaceAll('$$', '$'), address)]];
      const { name: secretName, key, optional } = valueFrom.secretKeyRef;
      const secret = secrets[secretName]?.[key];
      if (secret === undefined && !optional) throw new Error(`The Secret ${secretName} has no ${key}`);
      return secret === undefined ? [] : [[name, secret]];
    });
    return Object.fromEntries(pairs);
  }

  function podOf(component: string) {
    const pod = pods.find(({ container }) => container.name === component);
    const { command, args = [] } = pod.container;

    /** Starts another command in the pod's container. */
    function exec(...words: string[]) {
      const running = startContainer(words, envOf(pod), pod.spec.securityContext);
      started.push(running);
      return running;
    }

    async function passes({ httpGet: { port, path } }) {
      return (await fetch(urlOf(pod, port) + path).catch(() => undefined))?.ok;
    }

    /** Resolves once all of its probes pass. */
    async function start() {
      const running = exec(...[...command, ...args].map((word) => onLoopback(word, pod.address)));
      for (const probe of ['startupProbe', 'livenessProbe', 'readinessProbe'])
        await until(() => running.hasEnded() || passes(pod.container[probe]), { timeoutMs: 180_000 });
      if (running.hasEnded()) throw new Error(`The ${component} did not start:\n${running.output()}`);
      return running;
    }
    return { spec: pod.spec, container: pod.container, exec, start };
  }

  return { podOf, resolve, killAll: () => Promise.all(started.map(({ signal }) => signal('SIGKILL'))) };
}
