// Answers "is it us or them?". The first rule that applies wins, so what is surely ours comes first.
import { DAY, SECOND } from '../../../rules/time.js';
import type { Webhook } from '../../shared/rest/types.js';
import { attemptsIn } from '../../shared/text/buckets.js';
import { formatCount, formatDuration, formatTime, plural } from '../../shared/text/format.js';
import type { Tone } from '../../shared/ui/notice.js';
import { worstCount } from '../rest/client.js';
import type { Overview, TroubledHost, TroubleState } from '../rest/types.js';
import { formatFailureRate, sumMinutes } from './traffic.js';

export interface Standing {
  overview: Overview;
  worst: Record<TroubleState, Webhook[]>;
}

export interface Verdict {
  tone: Tone;
  sentence: string;
  detail: string;
}

/** As in the alert HooklineBehind. */
const behindAfterSeconds = 60;

/** Unrelated customers seldom fail together, so this much failure points at something that they share. */
const widespread = { minutes: 5, attempts: 20, share: 0.5, orgs: 3, hosts: 3 };

/** A list that is full may have been cut short. */
const countEndpoints = ({ length }: Webhook[]) =>
  (length >= worstCount ? 'at least ' : '') + plural(length, 'endpoint');

const isOrAre = ({ length }: Webhook[]) => (length === 1 ? 'is' : 'are');

function lastHour({ minutes }: Overview): string {
  const hour = sumMinutes(minutes.slice(-60));
  if (attemptsIn(hour) === 0) return 'Nothing was sent in the last hour.';
  return `In the last hour ${formatCount(hour.failed)} of ${plural(attemptsIn(hour), 'attempt')} failed.`;
}

const waiting = ({ backlog }: Overview) => `${plural(backlog, 'delivery is', 'deliveries are')} waiting.`;

function ours({ overview }: Standing): Verdict | undefined {
  const { workers, sending, behindSeconds } = overview;
  if (!workers.some(({ alive }) => alive)) {
    return {
      tone: 'bad',
      sentence: 'It is us: no worker is running.',
      detail: `Nothing is sent until one is started. ${waiting(overview)}`,
    };
  }
  if (sending?.pausedAt) {
    const end = sending.pausedUntil ? formatTime(sending.pausedUntil) : 'somebody resumes it';
    return {
      tone: 'warn',
      sentence: 'It is us: all sending is paused.',
      detail: `The pause began ${formatTime(sending.pausedAt)} and lasts until ${end}. ${waiting(overview)}`,
    };
  }
  if (behindSeconds <= behindAfterSeconds) return undefined;
  return {
    tone: 'bad',
    sentence: `It is us: Hookline is ${formatDuration(behindSeconds * SECOND)} behind.`,
    detail: `No pause, limit or slow receiver explains that. Look at the workers’ log and load, then at MongoDB’s. ${waiting(overview)}`,
  };
}

/** An answer from the worst host rules out our network, and a host with half of the silent endpoints explains those. */
function isOneHostAtFault({ troubledHosts }: Overview, silentEndpoints: number): boolean {
  const worst = troubledHosts.find(({ endpoints, disabled }) => endpoints > disabled);
  if (!worst) return false;
  const isAnswering = worst.orgs > 1 && worst.answered * 2 > worst.endpoints;
  return isAnswering || (worst.endpoints - worst.answered) * 2 > silentEndpoints;
}

function widespreadFailure({ overview }: Standing): Verdict | undefined {
  const { endpoints = 0, hosts = 0, orgs = 0 } = overview.unreachable ?? {};
  const recent = sumMinutes(overview.minutes.slice(-widespread.minutes));
  const attempts = attemptsIn(recent);
  const isMostly = attempts >= widespread.attempts && recent.failed >= attempts * widespread.share;
  const isSpread = hosts >= widespread.hosts && orgs >= widespread.orgs;
  if (!isMostly || !isSpread || isOneHostAtFault(overview, endpoints)) return undefined;
  return {
    tone: 'bad',
    sentence: `It may be us: ${formatFailureRate(recent)} of the attempts in the last ${widespread.minutes} minutes failed.`,
    detail: `Hookline is keeping up, but ${plural(hosts, 'host')} of ${plural(orgs, 'org')} give no answer. If their errors are alike, look at your network, DNS and proxy.`,
  };
}

function blame(overview: Overview, { host, endpoints, disabled, answered, orgs }: TroubledHost): Verdict {
  const whose = `${plural(endpoints, 'endpoint')} of ${plural(orgs, 'org')}`;
  const sentences = [
    answered > 0 ? 'The host has answered, so your network reaches it.' : 'Hookline is keeping up.',
    disabled > 0 && `Hookline has disabled ${plural(disabled, 'endpoint')} there.`,
    lastHour(overview),
  ];
  return {
    tone: 'warn',
    sentence: `It is them: ${host} ${disabled === endpoints ? 'has failed' : 'is failing'} for ${whose}.`,
    detail: sentences.filter(Boolean).join(' '),
  };
}

function sharedHost({ overview }: Standing): Verdict | undefined {
  const shared = overview.troubledHosts.find(({ orgs }) => orgs > 1);
  return shared && blame(overview, shared);
}

/** A 410 disables an endpoint at once, so that it is never seen failing. */
function disabledHost({ overview }: Standing): Verdict | undefined {
  const [worst] = overview.troubledHosts;
  return worst && blame(overview, worst);
}

function lapsedKey({ overview, worst }: Standing): Verdict | undefined {
  // The server's time, since the reader's clock may be wrong.
  const dayAgo = Date.parse(overview.minutes.at(-1)?.start ?? '') - DAY;
  const lost = worst.disabled.filter(
    ({ disabledReason, disabledAt = '' }) =>
      disabledReason?.startsWith('key_') && Date.parse(disabledAt) > dayAgo,
  );
  if (lost.length === 0) return undefined;
  return {
    tone: 'warn',
    sentence: `It may be us: the end of an API key has disabled ${countEndpoints(lost)} in the last day.`,
    detail: `If that was not meant, enable them under another key and resend what they missed. ${lastHour(overview)}`,
  };
}

function theirs({ overview, worst: { failing } }: Standing): Verdict | undefined {
  if (failing.length === 0) return undefined;
  return {
    tone: 'warn',
    sentence: `It is them: ${countEndpoints(failing)} ${isOrAre(failing)} failing.`,
    detail: `Hookline is keeping up. ${lastHour(overview)}`,
  };
}

function slowReceivers({ overview, worst }: Standing): Verdict | undefined {
  const slow = worst.backlogged.filter(({ pausedAt }) => !pausedAt);
  if (slow.length === 0) return undefined;
  return {
    tone: 'warn',
    sentence: `It may be them: ${countEndpoints(slow)} ${isOrAre(slow)} backlogged.`,
    detail: `Hookline is keeping up, so the cause is a slow receiver, a limit, or a pause that has just ended. ${lastHour(overview)}`,
  };
}

function neither({ overview, worst }: Standing): Verdict {
  const hasIdle = worst.disabled.length + worst.paused.length > 0;
  return {
    tone: 'good',
    sentence: 'It is neither: Hookline is keeping up, and no active endpoint is failing.',
    detail: `${lastHour(overview)}${hasIdle ? ' The endpoints below are disabled or paused, and get nothing.' : ''}`,
  };
}

export function verdictOf(standing: Standing): Verdict {
  return (
    ours(standing) ??
    widespreadFailure(standing) ??
    sharedHost(standing) ??
    lapsedKey(standing) ??
    theirs(standing) ??
    disabledHost(standing) ??
    slowReceivers(standing) ??
    neither(standing)
  );
}

export const noAnswer: Verdict = {
  tone: 'bad',
  sentence: 'It may be us: Hookline does not say how it stands.',
  detail:
    'Unless your own connection is down, look at the API process and at MongoDB. This page keeps trying.',
};
