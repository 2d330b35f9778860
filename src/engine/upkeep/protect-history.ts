import type { Uses } from '../../context.js';
import { blankOut } from '../../rules/signing/blanking.js';
import { credentialsIn } from '../../rules/signing/sent-credentials.js';
import { openResponse, responseKeyringOf } from '../../store/deliveries/response-key.js';
import type { KeptResponse } from '../../store/deliveries/responses.js';
import type { Progress, Step } from '../../store/migrations/history-progress.js';
import { groupBy } from '../../support/group-by.js';

async function blankUrlsIn(
  { store }: Uses<'store'>,
  responses: KeptResponse[],
  urlsOf: (response: KeptResponse) => string[],
): Promise<KeptResponse[]> {
  const byEndpoint = groupBy(responses, ({ endpointId }) => endpointId);
  const changed: KeptResponse[] = [];
  for await (const [id, credentials] of store.endpoints.credentialsByIds([...byEndpoint.keys()])) {
    const keyring = responseKeyringOf(credentials);
    for (const response of byEndpoint.get(id) ?? []) {
      const text = openResponse(keyring, response.body, response.eventId);
      if (!keyring || text === undefined) continue;
      const urls = [...urlsOf(response), credentials.auth?.oauth2?.tokenUrl ?? ''];
      const blanked = blankOut(
        { text, isCut: false },
        urls.flatMap((url) => credentialsIn(url, {})),
      );
      if (blanked !== text) changed.push({ ...response, body: keyring.seal(blanked, response.eventId) });
    }
  }
  return changed;
}

async function rewriteSome(context: Uses<'store'>, progress: Progress): Promise<Step> {
  const { unmaskedHistory: unmasked, unencryptedHistory: unencrypted } = context.store;
  switch (progress.place) {
    case 'endpoints':
    case 'events':
      return unencrypted[progress.place](progress);
    case 'notices':
    case 'operatorEvents':
      return unmasked[progress.place](progress);
    case 'responses':
      return unmasked.responses(progress, (...batch) => blankUrlsIn(context, ...batch));
    case 'audit':
    case 'deliveries': {
      const step = await unmasked[progress.place](progress);
      await unencrypted[progress.place](progress, step);
      return step;
    }
  }
}

/** Masks or encrypts a batch of what earlier versions stored as it was. True if there is more. */
export async function protectHistory(context: Uses<'store' | 'clock'>): Promise<boolean> {
  const { store, clock } = context;
  const progress = await store.historyProgress.read();
  if (!progress || progress.until > clock.now()) return false;
  return store.historyProgress.advance(progress, await rewriteSome(context, progress));
}
