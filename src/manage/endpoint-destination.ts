// The rules for the option `destination`. Those of each kind are in its folder under `destinations`.
import type { Policy } from '../context.js';
import type { DestinationOption } from '../contract/endpoint-kinds.js';
import { serviceOf } from '../destinations/kinds.js';
import { invalid, Refusal } from '../rules/errors.js';
import { kindOf, type Endpoint } from '../store/endpoints/endpoint-row.js';

/** Returns the option as it is stored. */
export function readDestination(destination: DestinationOption, policy: Policy): DestinationOption {
  const { name, kind, options, rules } = serviceOf(destination);
  try {
    return { [name]: rules.read(options, policy) };
  } catch (error) {
    const [detail] = error instanceof Refusal ? error.details : [];
    throw detail ? invalid(`destination.${kind}.${detail.path}`, detail.message) : error;
  }
}

export function urlOfDestination(destination: DestinationOption): string {
  const { options, rules } = serviceOf(destination);
  return rules.urlOf(options);
}

export function requireAllowedKind(
  destination: DestinationOption | undefined,
  { destinationKinds }: Policy,
): void {
  const kind = destination && serviceOf(destination).kind;
  if (!kind || destinationKinds.includes(kind)) return;
  const allowed = destinationKinds.join(', ') || 'none';
  throw invalid(
    `destination.${kind}`,
    `is not a kind that this installation allows (HOOKLINE_DESTINATION_KINDS: ${allowed})`,
  );
}

export function refuseChangeOfKind(endpoint: Endpoint, change: { destination?: DestinationOption }): void {
  if (!('destination' in change)) return;
  const [current, wanted] = [kindOf(endpoint), kindOf({ pull: endpoint.pull, redacted: change })];
  if (wanted !== current)
    throw invalid(
      'destination',
      `cannot change the endpoint's kind, which is ${current}; register another endpoint`,
    );
}

function missingSecretOf({ redacted }: Pick<Endpoint, 'redacted'>): string | undefined {
  if (!redacted?.destination) return undefined;
  const { kind, options, rules } = serviceOf(redacted.destination);
  const missing = rules.missingSecret(options);
  return missing && `destination.${kind}.${missing}`;
}

/** An endpoint that has been imported without its secrets can exist, but not be active. */
export function requireSecrets(endpoint: Pick<Endpoint, 'redacted'>): void {
  const path = missingSecretOf(endpoint);
  if (path) throw invalid(path, 'is required, unless the endpoint is disabled');
}

export function refuseEnablingWithoutSecrets(endpoint: Endpoint): void {
  if (missingSecretOf(endpoint))
    throw new Refusal('wrong_state', "Give the endpoint's destination its credentials first");
}
