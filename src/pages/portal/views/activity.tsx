import type { Client } from '../../shared/rest/client.js';
import type { Query } from '../../shared/rest/request.js';
import type { AuditEntry, Webhook } from '../../shared/rest/types.js';
import { useSession } from '../../shared/state/session.js';
import { useResource } from '../../shared/state/use-resource.js';
import { nameOf } from '../../shared/text/endpoint-name.js';
import { Card } from '../../shared/ui/card.js';
import { ChangeList } from '../../shared/ui/change-list.js';
import { Choice } from '../../shared/ui/controls.js';
import { PageHeader } from '../../shared/ui/page-header.js';
import { Empty, Loaded } from '../../shared/ui/states.js';
import { Time } from '../../shared/ui/time.js';
import { Pager } from '../../shared/views/search.js';
import { changesOf, deedOf, subjectOf, whoIs } from '../text/audit.js';

const enoughEntries = 15;

/** Who changed what in the whole org. */
export function Activity() {
  const { client, route } = useSession();
  const webhooks = useResource(() => client.listWebhooks(), []);
  return (
    <>
      <PageHeader title="Activity">
        Who changed what, newest first. Tests, and what happens automatically, are not listed.
      </PageHeader>
      <div class="card">
        <Choice
          label="Also list each link to this page that was made"
          checked={Boolean(route.query.links)}
          onChange={(isOn) => route.go(route.href('activity', { links: isOn ? 'true' : undefined }))}
        />
        <Entries path="activity" webhooks={webhooks.value} />
      </div>
    </>
  );
}

/** The same for one endpoint. */
export function History({ webhook: { id } }: { webhook: Webhook }) {
  return (
    <Card
      title="History"
      hint="Who changed this endpoint, newest first. Retries and recoveries are under Activity. Automatic disabling is not listed."
    >
      <Entries path={`endpoints/${id}/history`} resourceId={id} />
    </Card>
  );
}

/** A link is made for every visit, so without those entries it may take several pages to fill one. */
async function loadEntries(client: Client, { resourceId, pageToken, links }: Query, signal: AbortSignal) {
  const entries: AuditEntry[] = [];
  do {
    const page = await client.listAudit({ resourceId, pageToken }, signal);
    entries.push(...page.entries.filter(({ action }) => links ?? action !== 'portal_link.create'));
    pageToken = page.nextPageToken;
  } while (pageToken && entries.length < enoughEntries);
  return { entries, nextPageToken: pageToken };
}

/** By their ids. The entry of an endpoint's deletion is its last, and has its options. */
async function loadFormerNames(client: Client, ids: string[], signal: AbortSignal) {
  const names = new Map<string, string>();
  for (const id of new Set(ids)) {
    const [last] = (await client.listAudit({ resourceId: id, pageSize: '1' }, signal)).entries;
    if (last?.action !== 'webhook.delete') continue;
    const options = last.changes.map(({ field, before = 'null' }) => [field, JSON.parse(before) as unknown]);
    names.set(id, nameOf({ ...(Object.fromEntries(options) as Webhook), id }));
  }
  return names;
}

interface EntriesProps {
  path: string;
  resourceId?: string;
  /** The org's endpoints, if each entry is to name what it is about. */
  webhooks?: Webhook[];
}

function Entries({ path, resourceId, webhooks }: EntriesProps) {
  const { client, route } = useSession();
  const query = { ...route.query, resourceId };
  const page = useResource((signal) => loadEntries(client, query, signal), [query]);
  const subjects = (webhooks && page.value?.entries.map(subjectOf)) ?? [];
  const deleted = subjects.flatMap(({ kind, id }) =>
    kind === 'webhook' && !webhooks?.some((each) => each.id === id) ? id : [],
  );
  const formerNames = useResource((signal) => loadFormerNames(client, deleted, signal), [deleted]).value;
  return (
    <Loaded resource={page}>
      {({ entries, nextPageToken }) => (
        <>
          {entries.length === 0 ? (
            <Empty icon="clock" title="No changes here">
              Changes are listed for a limited time.
            </Empty>
          ) : (
            <ul class="entries">
              {entries.map((entry) => (
                <li key={entry.id}>
                  <div class="titled">
                    <strong>{deedOf(entry)}</strong>
                    {webhooks && (
                      <Subject {...subjectOf(entry)} webhooks={webhooks} formerNames={formerNames} />
                    )}
                  </div>
                  <p class="muted">
                    <Time value={entry.at} /> by <bdi>{whoIs(entry.actor)}</bdi>
                  </p>
                  <ChangeList changes={changesOf(entry)} />
                </li>
              ))}
            </ul>
          )}
          <Pager path={path} nextPageToken={nextPageToken} />
        </>
      )}
    </Loaded>
  );
}

interface SubjectProps extends ReturnType<typeof subjectOf> {
  webhooks: Webhook[];
  formerNames?: Map<string, string>;
}

function Subject({ kind, id, webhooks, formerNames }: SubjectProps) {
  const { route } = useSession();
  const link = (section: string, name = id) => (
    <a class="one-line" href={route.href(`${section}/${id}`)}>
      {name}
    </a>
  );
  const webhook = webhooks.find((each) => each.id === id);
  if (kind === 'webhook' && webhook) return link('endpoints', nameOf(webhook));
  if (formerNames?.has(id)) return <span class="one-line muted">{formerNames.get(id)}</span>;
  if (kind === 'event' && id) return link('events');
  if (kind === 'delivery') return link('deliveries');
  return (kind === 'webhook' || kind === 'key') && <code class="muted">{id}</code>;
}
