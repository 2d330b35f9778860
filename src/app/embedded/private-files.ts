import { randomBytes } from 'node:crypto';
import { chmod, mkdir, readFile, rename, stat, writeFile } from 'node:fs/promises';

const STICKY = 0o1000;

export async function makePrivateFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 });
  const { uid, mode } = await stat(path);
  // A mounted volume of another owner, or a shared folder such as /tmp, is not ours to close.
  if (uid === process.getuid?.() && !(mode & STICKY)) await chmod(path, 0o700);
}

/** Writes a file for the owner alone, whole or not at all. */
export async function writePrivate(path: string, content: string): Promise<void> {
  await writeFile(`${path}.draft`, content, { mode: 0o600, flush: true });
  await rename(`${path}.draft`, path);
}

export async function readIfPresent(path: string): Promise<string | undefined> {
  try {
    return await readFile(path, 'utf8');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

export async function readOrGenerateSecret(
  path: string,
  encoding: 'hex' | 'base64' = 'hex',
): Promise<string> {
  const secret = (await readIfPresent(path))?.trim();
  if (secret) {
    // Copying a folder can widen modes, and mongod refuses a key file that others can read.
    await chmod(path, 0o600);
    return secret;
  }
  const generated = randomBytes(32).toString(encoding);
  await writePrivate(path, generated);
  return generated;
}
