import { openDatabase } from '../../../app/database.js';
import { readSettings } from '../../../app/settings/settings.js';

/** Safe beside running servers, as long as each has the new key among its own. */
export async function rekey(): Promise<void> {
  const store = await openDatabase(readSettings(process.env));
  try {
    // From here on a process without the new key refuses to start, before it could meet a secret that it cannot read.
    const { currentId } = store.keyring;
    await store.meta.setEncryptionKeyIds([currentId]);
    const orgs = await store.rekeying.reseal('orgKeys');
    const endpoints = await store.rekeying.reseal('endpoints');
    console.log(
      `Re-encrypted the keys of ${orgs} orgs and the secrets of ${endpoints} endpoints. ` +
        `All are now under the key with id ${currentId}.`,
    );
  } finally {
    await store.close();
  }
}
