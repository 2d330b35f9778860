// The answers that only the console reads. Times are ISO 8601.
import type * as api from '../../shared/rest/gen/answers.js';
import type { OperationRequest as CustomerRequest, WithTimes } from '../../shared/rest/types.js';

export type {
  Actor,
  BusyOrg,
  OperationAction,
  Sending as Pause,
  TroubledHost,
} from '../../shared/rest/gen/answers.js';

export type Org = WithTimes<api.Org, 'createdAt'>;

export type DeletedOrg = WithTimes<Org, 'deletedAt' | 'purgeAt'>;

export type Minute = WithTimes<api.OverviewMinute, 'start'>;

export type Worker = WithTimes<api.Worker, 'startedAt' | 'lastSeenAt'>;

export interface Overview extends api.Overview {
  minutes: Minute[];
  workers: Worker[];
}

/** Worst first. */
export const troubleStates = ['failing', 'backlogged', 'disabled', 'paused'] as const;

export type TroubleState = (typeof troubleStates)[number];

export type OperationRequest = CustomerRequest & Pick<api.Operation, 'keyId'>;

export type Operation = WithTimes<api.Operation, 'createdAt' | 'filter' | 'actor'>;
