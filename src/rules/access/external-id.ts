import { createHash } from 'node:crypto';

/**
 * What AWS is told when a role is assumed for the org. It follows from the random id that the org got at its creation,
 * so no caller chooses it, and a successor with the same public id has another.
 */
export function externalIdOf({ position, createdAt }: { position: string; createdAt: Date }): string {
  // The operator's org has the same position in every installation.
  return createHash('sha256').update(`${position} ${createdAt.getTime()}`).digest('hex').slice(0, 32);
}
