import { ADMIN_KEY, ENCRYPTION_KEY } from '../../test/support/environment.js';
import { spawnHookline } from '../../test/support/process.js';
import { Admin } from '../../test/support/rest.js';
import { until } from '../../test/support/until.js';
import { connectClient } from '../load/client.js';
import type { Bench } from './bench.js';
import { distFile } from './build.js';
import type { Site } from './site.js';

async function serve(
  { name, build, scope, mongoUri, profileFolder, env }: Bench,
  { receiver }: Site,
  roles?: string,
) {
  const settings = {
    MONGODB_URI: mongoUri,
    HOOKLINE_ADMIN_KEY: ADMIN_KEY,
    HOOKLINE_ENCRYPTION_KEY: ENCRYPTION_KEY,
    HOOKLINE_ALLOW_DESTINATIONS: receiver.origin,
    HOOKLINE_GRPC_PORT: '0',
    HOOKLINE_HTTP_PORT: '0',
    HOOKLINE_METRICS_PORT: '0',
    ...(roles && { HOOKLINE_ROLES: roles }),
    NODE_EXTRA_CA_CERTS: receiver.authorityFile,
    ...env,
  };
  const profileName = `${[name, build.label, roles ?? []].flat().join('-')}.cpuprofile`;
  const flags = profileFolder
    ? ['--cpu-prof', `--cpu-prof-dir=${profileFolder}`, `--cpu-prof-name=${profileName}`]
    : [];
  const server = spawnHookline(settings, {
    command: [process.execPath, ...flags, distFile(build, 'src/cli/main.js'), 'serve'],
  });
  scope.defer(async () => {
    const trouble = server.output().match(/^(\{"level":"(warn|error)".*|[^{\n].*)$/gm);
    if (trouble) console.error(`Hookline logged ${trouble.length} lines of trouble, beginning:`);
    for (const line of trouble?.slice(0, 8) ?? []) console.error(line.slice(0, 240));
    // A profile is written only by a process that ends by itself.
    await (profileFolder ? server.stop() : server.kill());
  });

  const readyLine = () => /^.*"Hookline is ready".*\n/m.exec(server.output())?.[0];
  await until(() => readyLine() ?? server.child.exitCode !== null, { timeoutMs: 120_000 });
  const line = readyLine();
  if (!line) throw new Error('Hookline did not start');
  return {
    pid: server.pid,
    ...(JSON.parse(line) as { grpcAddress: string; httpUrl: string; metricsUrl: string }),
  };
}

async function roundTripsOf({ metricsUrl }: { metricsUrl: string }): Promise<number> {
  const metrics = await (await fetch(new URL('/metrics', metricsUrl))).text();
  const total = /^hookline_database_round_trips_total (\d+)$/m.exec(metrics)?.[1];
  if (total === undefined) throw new Error('The metrics have no count of round trips');
  return Number(total);
}

/** The built `hookline serve` with its default settings: one process, or one for each of the roles. */
export async function startHookline(bench: Bench, site: Site, roles?: ['api', ...string[]]) {
  const servers = await Promise.all((roles ?? [undefined]).map((role) => serve(bench, site, role)));
  return {
    ...(await connectClient(bench, servers[0]!.grpcAddress, site.token)),
    grpcAddress: servers[0]!.grpcAddress,
    httpUrl: servers[0]!.httpUrl,
    admin: new Admin(servers[0]!.httpUrl, ADMIN_KEY),
    databasePid: bench.mongodPid,
    pids: servers.map(({ pid }) => pid),
    /** Includes the server's idle upkeep, and the queries that reading the metrics sets off. */
    roundTrips: async () => (await Promise.all(servers.map(roundTripsOf))).reduce((sum, each) => sum + each),
  };
}
