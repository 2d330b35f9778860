import { useLayoutEffect, useState } from 'preact/hooks';
import { ORG_SETTINGS } from '../../../rules/access/org-settings.js';
import { parseDuration } from '../../../rules/time.js';
import { fieldError } from '../../shared/rest/request.js';
import type { OrgSettings } from '../../shared/rest/types.js';
import { useSession } from '../../shared/state/session.js';
import { useAction } from '../../shared/state/use-action.js';
import { useEditor } from '../../shared/state/use-editor.js';
import { plural } from '../../shared/text/format.js';
import { Card, Facts } from '../../shared/ui/card.js';
import { Clashes } from '../../shared/ui/clashes.js';
import { Button, Field } from '../../shared/ui/controls.js';
import { Form, otherError } from '../../shared/ui/form.js';
import { Failure, Notice } from '../../shared/ui/notice.js';
import { PageHeader } from '../../shared/ui/page-header.js';
import { SaveState } from '../../shared/ui/save-state.js';
import { useOperatorClient } from '../rest/client.js';
import type { Org } from '../rest/types.js';
import { useMayChangeOrgs } from '../state/rights.js';

type Setting = keyof OrgSettings;

const fields: Record<Setting, { label: string; hint: string; inputMode?: 'numeric' }> = {
  maxEndpoints: { label: 'Most active endpoints', hint: 'Lowering it disables none.', inputMode: 'numeric' },
  retrySchedule: { label: 'Retry schedule', hint: 'The waits between attempts, such as 1m,5m,30m.' },
  retention: { label: 'Retention', hint: 'How long events are kept, such as 7d.' },
  emitsPerSecond: {
    label: 'Most events a second',
    hint: 'With a burst of ten seconds’ worth.',
    inputMode: 'numeric',
  },
};

const msOf = (duration = '') => parseDuration(duration.trim()) ?? Infinity;

/** The org's own settings over the installation's, whose retention no org can exceed. */
export function settingsOf({ settings: own }: Org, defaults: OrgSettings = {}): OrgSettings {
  const retention = msOf(own?.retention) < msOf(defaults.retention) ? own?.retention : defaults.retention;
  return { ...defaults, ...own, retention };
}

export function OrgSettingsPage({ org }: { org: Org }) {
  const { caller } = useSession();
  const inForce = settingsOf(org, caller.settings);
  const facts = ORG_SETTINGS.map((name): [string, string] => [
    fields[name].label,
    `${inForce[name] ?? 'No limit'}${org.settings?.[name] === undefined ? ' (default)' : ''}`,
  ]);
  return (
    <>
      <PageHeader title="Org settings">What this org has in place of the installation’s defaults.</PageHeader>
      {useMayChangeOrgs() ? (
        <SettingsForm org={org} />
      ) : (
        <Card
          title="In force"
          hint="Changing them takes a link from a key with the scope admin, and not a read-only link."
        >
          <Facts of={Object.fromEntries(facts)} />
        </Card>
      )}
    </>
  );
}

/** Null goes back to the default. Text that is no number is sent as it is, for the server to refuse by name. */
function valueOf(name: Setting, typed: string): string | number | null {
  const text = typed.trim();
  if (text === '') return null;
  return fields[name].inputMode && /^\d+$/.test(text) ? Number(text) : text;
}

function SettingsForm({ org: polled }: { org: Org }) {
  // The answer to a save is newer than the page's last poll.
  const [org, setOrg] = useState(polled);
  useLayoutEffect(() => setOrg(polled), [polled]);
  const { caller, client } = useSession();
  const operator = useOperatorClient();
  const texts = ORG_SETTINGS.map((name) => [name, String(org.settings?.[name] ?? '')]);
  const editor = useEditor({
    key: `org-settings ${org.externalId}`,
    name: 'Save the org’s settings',
    stored: Object.fromEntries(texts) as Record<Setting, string>,
    save(changes) {
      const values = Object.entries(changes).map(
        ([name, text]) => [name, valueOf(name as Setting, text)] as const,
      );
      return operator.updateSettings(org, Object.fromEntries(values)).then(setOrg);
    },
  });

  const { retention } = editor.draft.changes;
  const isShorter = msOf(retention) < msOf(settingsOf(org, caller.settings).retention);
  const loss = useAction(async () => {
    const filter = {
      orgId: org.id,
      until: new Date(Math.max(Date.now() - msOf(retention), 0)).toISOString(),
    };
    const { matched } = await client.ended(
      await operator.startOperation({ action: 'erase', filter, dryRun: true }),
    );
    return { retention, matched };
  });
  const lost = isShorter && loss.result?.retention === retention ? loss.result?.matched : undefined;

  return (
    <Form class="card limited" error={editor.error} onSubmit={isShorter ? loss.run : editor.submit}>
      {ORG_SETTINGS.map((name) => (
        <Field
          key={name}
          {...fields[name]}
          placeholder={`Default: ${caller.settings?.[name] ?? 'no limit'}`}
          {...editor.bind(name)}
          error={fieldError(editor.error, `settings.${name}`)}
        />
      ))}
      <Clashes editor={editor} />
      <Failure
        title="Nothing was saved"
        error={
          loss.error ??
          otherError(
            editor.error,
            ORG_SETTINGS.map((name) => `settings.${name}`),
          )
        }
      />
      {lost !== undefined && (
        <Notice
          tone="warn"
          title={`A retention of ${retention} removes ${plural(lost, 'event')} now`}
          action={
            <Button kind="danger" isBusy={editor.isBusy} onClick={editor.submit}>
              Shorten it and save
            </Button>
          }
        >
          This cannot be undone. Nothing has been saved yet.
        </Notice>
      )}
      <div class="actions">
        <Button kind="primary" isBusy={editor.isBusy || loss.isBusy}>
          Save
        </Button>
        <SaveState editor={editor} />
      </div>
    </Form>
  );
}
