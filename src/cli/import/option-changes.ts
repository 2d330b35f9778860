import { HooklineError, type Webhook } from '../../../clients/typescript/src/index.js';
import { REDACTED, redactedOptions } from '../../contract/credentials.js';
import { webhookOptions } from '../../contract/gen/webhook-options.js';
import type { Values } from '../../contract/option-values.js';
import { kindOf } from '../../store/endpoints/endpoint-row.js';
import { changeTexts } from './change-text.js';
import { asStored } from './destination.js';
import { endpointDifferences } from './differences.js';
import type { EndpointItem, EndpointOptions } from './items.js';
import { leavesOf, optionsOf, storedForm } from './values.js';

/** The paths within an option that read `[redacted]`. */
const redactedIn = (name: string, options: Values) =>
  [...leavesOf(options[name], name)].filter(([, value]) => value === REDACTED).map(([path]) => path);

function refuseChangeOfKind({ options }: EndpointItem, { kind }: Webhook): void {
  const wanted = kindOf({
    pull: options.pull === true,
    redacted: { destination: options.destination ?? undefined },
  });
  if (wanted === kind) return;
  const message = `Its kind is ${kind}, and cannot become ${wanted}; give the line another "uid" and no "id"`;
  throw new HooklineError('validation_failed', message);
}

/** The options that an update must send, and what they change. A secret that is given is sent, since none can be read. */
export function optionChanges(
  endpoint: EndpointItem,
  webhook: Webhook,
): { options: EndpointOptions; texts: string[] } {
  refuseChangeOfKind(endpoint, webhook);
  const { uid, exportedId, withheld = [] } = endpoint;
  const given: Values = { ...endpoint.options, uid: exportedId ? undefined : uid };
  const { destination } = endpoint.options;
  const stored = optionsOf(webhook);
  const wanted = storedForm({
    ...given,
    destination: destination && asStored(destination, webhook.destination),
  });
  const redacted = { ...wanted, ...redactedOptions(webhookOptions, wanted) };
  const different = [...endpointDifferences(endpoint, webhook), ...(uid === webhook.uid ? [] : ['uid'])];

  const options: Values = {};
  const texts: string[] = [];
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined || withheld.includes(name)) continue;
    const [had, has, keeps] = [
      redactedIn(name, stored),
      redactedIn(name, redacted),
      redactedIn(name, wanted),
    ];
    const written = has.filter((path) => !keeps.includes(path));
    const dropsSecret = had.some((path) => !has.includes(path));
    if (!different.includes(name) && written.length === 0 && !dropsSecret) continue;
    options[name] = value;
    texts.push(
      ...changeTexts(name, stored[name], redacted[name]),
      ...written
        .filter((path) => had.includes(path))
        .map((path) => `${path}: written again, since it cannot be compared`),
    );
  }
  return { options, texts };
}
