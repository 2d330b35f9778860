import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { reservePort } from '../support/ports.js';
import { spawnHookline } from '../support/process.js';
import { Rest } from '../support/rest.js';

/** A real Prometheus on loopback that scrapes its targets every second. */
export async function startPrometheus(metricsUrls: string[], ruleFile: string) {
  const cwd = await mkdtemp(join(tmpdir(), 'hookline-prometheus-'));
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [ruleFile],
    scrape_configs: [
      { job_name: 'hookline', static_configs: [{ targets: metricsUrls.map((url) => new URL(url).host) }] },
    ],
  };
  await writeFile(join(cwd, 'config.yml'), JSON.stringify(config));
  const address = `127.0.0.1:${await reservePort()}`;
  const flags = ['--config.file=config.yml', '--storage.tsdb.path=data', `--web.listen-address=${address}`];
  const server = spawnHookline({}, { command: ['prometheus', ...flags], cwd });
  const api = new Rest(`http://${address}/api/v1`);

  return {
    async values(query: string): Promise<number[]> {
      const { data } = await api.ok('GET', `/query?${new URLSearchParams({ query })}`);
      return data.result.map(({ value: [, value] }) => Number(value));
    },
    async rules(): Promise<{ name: string; query: string; health: string }[]> {
      return (await api.ok('GET', '/rules')).data.groups.flatMap(({ rules }) => rules);
    },
    async stop() {
      await server.kill();
      await rm(cwd, { recursive: true });
    },
  };
}

export type Prometheus = Awaited<ReturnType<typeof startPrometheus>>;
