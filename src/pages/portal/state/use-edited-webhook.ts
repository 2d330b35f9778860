import { useRef, useState } from 'preact/hooks';
import type { Webhook, WebhookChanges } from '../../shared/rest/types.js';
import { useSession } from '../../shared/state/session.js';

/** An endpoint for a form, since what that has read or saved may be newer than the page's last poll. */
export function useEditedWebhook(polled: Webhook) {
  const { client } = useSession();
  const [answered, setAnswered] = useState(polled);
  const reloadedEtag = useRef<string>(undefined);

  function follow(answer: Webhook) {
    setAnswered(answer);
    return answer;
  }

  const update = (changes: WebhookChanges) => client.updateWebhook(polled.id, changes).then(follow);

  return {
    webhook: Date.parse(answered.updatedAt) > Date.parse(polled.updatedAt) ? answered : polled,
    reload: async () => {
      const answer = follow(await client.getWebhook(polled.id));
      reloadedEtag.current = answer.etag;
      return answer;
    },
    update,
    /** An update that is refused if anyone has changed the endpoint since the last `reload`. */
    save: (changes: WebhookChanges) => update({ ...changes, etag: reloadedEtag.current }),
  };
}
