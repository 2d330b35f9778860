import { useState } from 'preact/hooks';
import { fieldError } from '../../shared/rest/request.js';
import { useSession } from '../../shared/state/session.js';
import { useAction } from '../../shared/state/use-action.js';
import { plural } from '../../shared/text/format.js';
import { Confirm } from '../../shared/ui/confirm.js';
import { Button, Choice, Field, Select } from '../../shared/ui/controls.js';
import { DialogButton } from '../../shared/ui/dialog.js';
import { Form } from '../../shared/ui/form.js';
import { Failure, Notice } from '../../shared/ui/notice.js';
import { PageHeader } from '../../shared/ui/page-header.js';
import { Loaded } from '../../shared/ui/states.js';
import { useOperatorClient } from '../rest/client.js';
import type { Operation, OperationAction, OperationRequest } from '../rest/types.js';
import { type Draft, fieldsOf, mayIncludeMissed, requestOf } from '../state/operation-draft.js';
import { actions, countOf, isFinal, nameOf, reasonNames } from '../text/actions.js';
import { LaterEvents, useLaterEvents } from './later-events.js';
import { AlreadyDelivered, Coverage, Progress, useOperation } from './operation-parts.js';

const ranges: Record<OperationAction, string> = {
  resend: 'The event was stored, or the delivery last failed, in this range. It needs a start.',
  enable: 'The endpoint was disabled in this range.',
  cancel: 'The event was stored in this range.',
  erase: 'The event was stored in this range.',
};

export function NewOperation() {
  const { can, route } = useSession();
  const client = useOperatorClient();
  const actionNames = (Object.keys(actions) as OperationAction[]).filter(
    (name) => can.seeData || name !== 'enable',
  );
  const { action: suggested, includeMissed, disabled, ...given } = route.query;
  const [draft, setDraft] = useState<Draft>({
    action: actionNames.find((name) => name === suggested) ?? 'resend',
    includeMissed: includeMissed === 'true',
    texts: given,
  });
  const [countedDraft, setCountedDraft] = useState<Draft>();
  const count = useAction(() => {
    setCountedDraft(draft);
    return client.startOperation({ ...requestOf(draft, can.seeData), dryRun: true });
  });
  // Every edit makes a new draft, which voids the count, also one that is still on its way.
  const { result: dryRun, error } = draft === countedDraft ? count : { result: undefined, error: undefined };

  const { action, texts } = draft;
  const edit = (change: Partial<Draft>) => setDraft((before) => ({ ...before, ...change }));
  const errorAt = (name: string) => fieldError(error, `filter.${name}`) ?? fieldError(error, name);
  const has = (name: string) => fieldsOf[action].includes(name);
  const bind = (name: string) => ({
    value: texts[name] ?? '',
    error: errorAt(name),
    onChange: (value: string) =>
      setDraft((before) => ({ ...before, texts: { ...before.texts, [name]: value } })),
  });

  return (
    <div class="narrow stack">
      <PageHeader title="New operation" back={{ href: route.href('operations'), label: 'Operations' }}>
        Nothing changes until you have seen the count and confirmed it.
      </PageHeader>
      {disabled && action === 'resend' && texts.host === given.host && (
        <Notice
          tone="warn"
          title={`${plural(Number(disabled), 'endpoint at this host is', 'endpoints at this host are')} disabled`}
          action={
            can.seeData && <Button onClick={() => edit({ action: 'enable' })}>Enable them first</Button>
          }
        >
          A resend skips disabled endpoints.{!can.seeData && ' A link with hidden data cannot enable them.'}
        </Notice>
      )}
      <Form class="card" error={error} onSubmit={count.run}>
        <fieldset>
          <legend>Action</legend>
          {actionNames.map((name) => (
            <Choice
              key={name}
              group="action"
              label={nameOf(name)}
              hint={actions[name].effect}
              checked={name === action}
              onChange={() => edit({ action: name })}
            />
          ))}
        </fieldset>
        <div class="columns">
          <Field label="Org ID" placeholder="All orgs" {...bind('orgId')} />
          {has('webhookId') && <Field label="Endpoint ID" placeholder="Any" {...bind('webhookId')} />}
          {has('host') && <Field label="Host" placeholder="Any" {...bind('host')} />}
          {has('eventType') && (
            <Field label="Event type" placeholder="Any, or invoice.*" {...bind('eventType')} />
          )}
          {has('tag') && <Field label="Tag" placeholder="Any" {...bind('tag')} />}
          {has('disabledReason') && (
            <Select
              label="Disabled because"
              options={[['', 'Any reason, except by hand'], ...Object.entries(reasonNames)]}
              {...bind('disabledReason')}
            />
          )}
          {has('keyId') && (
            <Field label="Under the key" placeholder="Each keeps its own" {...bind('keyId')} />
          )}
        </div>
        <div class="field">
          <div class="columns">
            <Field label="From" type="datetime-local" {...bind('since')} />
            <Field label="Until" type="datetime-local" {...bind('until')} />
          </div>
          <p class="hint">{ranges[action]}</p>
        </div>
        {mayIncludeMissed(draft, can.seeData) && (
          <Choice
            label="Also send missed events"
            hint="Those that came while an endpoint was disabled. With an endpoint ID, all that it wants now and never got."
            checked={draft.includeMissed}
            onChange={(includeMissed) => edit({ includeMissed })}
          />
        )}
        <Failure title="Nothing was counted" error={fieldsOf[action].some(errorAt) ? undefined : error} />
        <div class="actions">
          <Button kind={dryRun ? undefined : 'primary'} isBusy={count.isBusy}>
            Count
          </Button>
        </div>
      </Form>
      {dryRun && <Count key={dryRun.id} id={dryRun.id} request={requestOf(draft, can.seeData)} />}
    </div>
  );
}

function Count({ id, request }: { id: string; request: OperationRequest }) {
  const resource = useOperation(id);
  return (
    <section class="card" aria-label="Count" ref={reveal}>
      <Loaded resource={resource}>
        {(dryRun) => (
          <div class="spread">
            <div class="entry stack">
              <Progress operation={dryRun} />
            </div>
            {dryRun.status === 'completed' && dryRun.matched !== 0 && (
              <Start dryRun={dryRun} request={request} />
            )}
          </div>
        )}
      </Loaded>
    </section>
  );
}

/** The count appears under the form, which may fill the screen. */
const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: 'nearest' });

function Start({ dryRun, request }: { dryRun: Operation; request: OperationRequest }) {
  const { route } = useSession();
  const client = useOperatorClient();
  const { action, matched = 0 } = dryRun;
  const { verb, effect } = actions[action];
  const label = `${verb} ${countOf(action, matched)}`;
  const { tag, until } = request.filter;
  const isOpenEnded = isFinal(action) && until === undefined;

  async function start() {
    // With the count's own end, nothing that has arrived since is taken.
    const filter = { ...request.filter, until: dryRun.filter.until };
    const { id } = await client.startOperation({ ...request, filter });
    route.go(route.href(`operations/${id}`, isOpenEnded ? { tag, openEnded: 'true' } : {}));
  }

  return (
    <DialogButton label={label} kind={isFinal(action) ? 'danger' : undefined} title={`${label}?`}>
      {(close) => (
        <Confirm
          dismiss="Go back"
          name={`Start to ${label.toLowerCase()}`}
          label={`Yes, ${verb.toLowerCase()}`}
          kind={isFinal(action) ? 'danger' : 'primary'}
          failure="It was not started"
          perform={start}
          close={close}
        >
          <p>
            {effect}{' '}
            {isFinal(action) && 'Requests may leave until it has completed, so pause first if none may.'}
          </p>
          {isOpenEnded && <SinceTheCount dryRun={dryRun} tag={tag} />}
          <AlreadyDelivered operation={dryRun} />
          <div class="inset stack">
            <Coverage operation={dryRun} tag={tag} />
          </div>
        </Confirm>
      )}
    </DialogButton>
  );
}

function SinceTheCount({ dryRun, tag }: { dryRun: Operation; tag?: string }) {
  return <LaterEvents operation={dryRun} later={useLaterEvents(dryRun, tag, true)} />;
}
