// Signed POSTs with no storage. An event counts as acknowledged and recorded when its POST is answered.
import { generate, type Load } from '../load/generate.js';
import { offer } from '../rig/program.js';
import { newEnvelope } from '../rig/rows.js';
import { createSignedPost, type Destination } from '../rig/signing.js';

async function start(destination: Destination) {
  const post = createSignedPost(destination);
  let answered = 0;
  return {
    run: (load: Load) =>
      generate(load, async (events) => {
        for (const { target, dataJson } of events) {
          const { id, body } = newEnvelope(target.type, dataJson);
          await post(target.url, id, body);
          answered += 1;
        }
      }),
    isSettled: () => true,
    countRecorded: () => answered,
  };
}

export type StartRaw = typeof start;
offer(start);
