// Makes an endpoint that exists match its line, with only the calls that are needed.
import type { Webhook } from '../../../clients/typescript/src/index.js';
import { HAS_NO_SECRET, needsSecret, ORG_IS_FULL, remarksOn } from './endpoint-text.js';
import type { EndpointItem, Outcome } from './items.js';
import { optionChanges } from './option-changes.js';
import { hasCode, isRefusal, reasonOf } from './refusals.js';
import type { Taking } from './taking.js';
import { withoutWithheld } from './withheld.js';

const SECRET_UNKNOWN = 'A dry run cannot compare its secret. The update sets it, unless it is the one in use';

/** It may be waiting for a secret, as an import leaves an endpoint whose line has none. */
const wasNeverActive = ({ createdAt, disabledAt }: Webhook) => disabledAt?.getTime() === createdAt.getTime();

class Update {
  readonly changes: string[] = [];
  readonly problems: string[] = [];
  readonly remarks: string[] = [];

  constructor(
    private readonly taking: Taking,
    private readonly endpoint: EndpointItem,
    private stored: Webhook,
  ) {}

  /** Disables first and enables last, so that nothing is sent under half of a change. */
  async run(): Promise<void> {
    const { disabled, obstacles } = this.endpoint;
    const isActive = this.stored.status === 'active';
    if (isActive && disabled) await this.setStatus('disabled');
    await this.setOptions();
    await this.setSecret();
    if (!isActive && !disabled) await this.enable();
    else if (obstacles.length > 0)
      (disabled ? this.remarks : this.problems).push(`Has no stored value to keep: ${obstacles.join('; ')}`);
  }

  private async setStatus(status: Webhook['status']): Promise<void> {
    await this.taking.writer.setStatus(this.stored, status);
    this.changes.push(`status: ${this.stored.status} → ${status}`);
    this.stored = { ...this.stored, status };
  }

  private async setOptions(): Promise<void> {
    const { options, texts } = optionChanges(this.endpoint, this.stored);
    if (Object.keys(options).length === 0) return;
    await this.taking.writer.updateEndpoint(this.stored, options);
    this.changes.push(...texts);
    if (!this.stored.publicKey)
      this.remarks.push(...remarksOn({ ...this.endpoint, secret: undefined, options }));
  }

  private async setSecret(): Promise<void> {
    const { secret } = this.endpoint;
    if (secret === undefined) return;
    const isNew = await this.taking.writer.setSecret(this.stored, secret);
    if (isNew === undefined) this.remarks.push(SECRET_UNKNOWN);
    if (!isNew) return;
    this.changes.push('secret: replaced; the earlier one also signs for a day');
    this.remarks.push(...remarksOn({ ...this.endpoint, options: {} }));
  }

  private async enable(): Promise<void> {
    const { disabled, secret } = this.endpoint;
    const isFirstTime = wasNeverActive(this.stored);
    // A line that does not mention the status undoes no disabling by a customer or by Hookline.
    if (disabled === undefined && !isFirstTime) {
      this.remarks.push('Is disabled, and stays so');
      return;
    }
    const lacksSecret =
      isFirstTime && secret === undefined && needsSecret(this.endpoint) && !this.taking.newSecrets;
    const obstacles = [...this.endpoint.obstacles, ...(lacksSecret ? [HAS_NO_SECRET] : [])];
    try {
      if (obstacles.length === 0) await this.setStatus('active');
    } catch (error) {
      if (!hasCode(error, 'limit_reached')) throw error;
      obstacles.push(ORG_IS_FULL);
    }
    if (obstacles.length > 0) this.problems.push(`Stays disabled: ${obstacles.join('; ')}`);
  }
}

export async function updateEndpoint(taking: Taking, given: EndpointItem, stored: Webhook): Promise<Outcome> {
  const update = new Update(taking, withoutWithheld(given, stored), stored);
  const { changes, problems, remarks } = update;
  let unchanged: Outcome['result'] = 'existing';
  try {
    await update.run();
  } catch (error) {
    if (!isRefusal(error)) throw error;
    problems.push(reasonOf(error));
    unchanged = 'refused';
  }
  return { result: changes.length > 0 ? 'updated' : unchanged, changes, problems, remarks };
}
