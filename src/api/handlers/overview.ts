import type { Uses } from '../../context.js';
import type { ControlServiceService } from '../../contract/gen/hookline/v1/control.js';
import { Overview } from '../../contract/gen/hookline/v1/control.js';
import { pauseTimes } from '../../rules/pause.js';
import type { Handlers } from '../call.js';

export function overviewHandlers({
  store,
  clock,
}: Uses<'store' | 'clock'>): Handlers<ControlServiceService, 'getOverview'> {
  return {
    async getOverview() {
      return { overview: Overview.create({ sending: pauseTimes(await store.sending.pause(), clock.now()) }) };
    },
  };
}
