import { createApiServer, type ApiServer } from '../api/server.js';
import { warnOf, type Context } from '../context.js';
import { createSender } from '../egress/http/sender.js';
import { startGateway } from '../gateway/server.js';
import { createFirstKey } from '../manage/welcome.js';
import { startMetricsServer } from '../support/telemetry/metrics-server.js';
import { createContext, type OnStop, type ServiceOptions } from './create-context.js';
import { adminKeyOf, startDatabase } from './database.js';
import { startEngine, type Engine } from './engine.js';
import { indexInBackground } from './late-indexes.js';
import { explainListenError, httpUrlOf, listenForGrpc, remoteApi } from './listeners.js';
import { refreshGauges } from './refresh-gauges.js';
import { checkDefaultTransform } from './settings/endpoint-defaults.js';
import type { Settings } from './settings/settings.js';
import { watchDatabase } from './watch-database.js';
import type { Outlets } from './worker.js';

export interface Service {
  grpcAddress?: string;
  httpUrl?: string;
  metricsUrl?: string;
  /** The token of the key that the first embedded start makes. */
  firstKey?: string;
  /** Resolves when the embedded database has ended, with a sentence that says why. */
  databaseExited?: Promise<string>;
  /** Resolves when a newer Hookline has shut this version out of the database, with a sentence that says so. */
  becameTooOld?: Promise<string>;
  stop(): Promise<void>;
}

async function openOutlets(
  settings: Settings,
  { network }: ServiceOptions,
  onStop: OnStop,
): Promise<Outlets> {
  const { proxyUrl, userAgent, nat64Prefix, smtpUrl, mailFrom, policy } = settings;
  const sender = createSender({
    allowedOrigins: policy.allowedOrigins,
    allowedPorts: policy.allowedPorts,
    proxyUrl,
    userAgent,
    nat64Prefix,
    ...network,
  });
  onStop(() => sender.close());
  if (!smtpUrl) return { sender, sendMail: undefined };
  const { createMailer } = await import('../egress/mail/mailer.js');
  return { sender, sendMail: createMailer(smtpUrl, mailFrom) };
}

async function startParts(
  settings: Settings,
  options: ServiceOptions,
  onStop: OnStop,
): Promise<Omit<Service, 'stop'>> {
  const { roles, host, httpPort, metricsPort, tls, frameAncestors } = settings;
  const { log } = options;
  const service: Omit<Service, 'stop'> = {};
  let target = settings.apiUrl === undefined ? undefined : remoteApi(settings.apiUrl);
  let context: Context | undefined;
  let engine: Engine | undefined;
  let isReady = true;

  if (roles.has('api') || roles.has('worker')) {
    const embedded = await startDatabase(settings, log);
    if (embedded) onStop(() => embedded.stop());
    service.databaseExited = embedded?.exited;
    const adminKey = roles.has('api') ? await adminKeyOf(settings) : undefined;
    context = await createContext(settings, options, onStop);
    await checkDefaultTransform(context);
    onStop(await indexInBackground(context));
    const outlets = roles.has('worker') ? await openOutlets(settings, options, onStop) : undefined;
    engine = await startEngine(context, outlets);
    const { intake, pulls, stop } = engine;
    onStop(stop);

    let api: ApiServer | undefined;
    if (adminKey !== undefined) {
      const publicUrl = () => settings.publicUrl ?? service.httpUrl ?? httpUrlOf(settings, httpPort);
      const server = (api = createApiServer({ ...context, intake, pulls, publicUrl }, adminKey));
      onStop(() => server.close());
      server.setReady(true);
      ({ address: service.grpcAddress, target } = await listenForGrpc(server, settings));
    }
    const watch = watchDatabase(context, (isUp) => {
      isReady = isUp;
      api?.setReady(isUp);
    });
    onStop(() => watch.stop());
    service.becameTooOld = watch.becameTooOld;
  }

  if (roles.has('gateway') && target) {
    const gateway = await startGateway({ host, port: httpPort, tls, frameAncestors, log, ...target }).catch(
      explainListenError('HOOKLINE_HTTP_PORT', httpPort),
    );
    onStop(() => gateway.close());
    service.httpUrl = httpUrlOf(settings, gateway.port);
  }

  if (metricsPort !== undefined) {
    const server = await startMetricsServer({
      host,
      port: metricsPort,
      registry: context?.metrics.registry,
      isReady: context && (() => isReady),
      async refresh() {
        if (context && isReady)
          await refreshGauges(context).catch(warnOf(context, 'Could not measure the backlog'));
      },
    }).catch(explainListenError('HOOKLINE_METRICS_PORT', metricsPort));
    onStop(server.close);
    service.metricsUrl = server.url;
  }

  // The first step of stopping, so that open attempts end while the listeners drain.
  onStop(() => Promise.resolve(engine?.windDown()));

  // Last, since a start that failed after making the key would never show it.
  if (context && service.databaseExited) service.firstKey = await createFirstKey(context);
  return service;
}

/** Wires together the parts that the roles call for. If one fails to start, those before it are stopped. */
export async function startService(settings: Settings, options: ServiceOptions): Promise<Service> {
  const steps: Parameters<OnStop>[0][] = [];
  async function stop(): Promise<void> {
    for (const step of steps.splice(0).reverse())
      await step().catch(warnOf(options, 'Could not stop cleanly'));
  }
  try {
    return { ...(await startParts(settings, options, (step) => steps.push(step))), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
