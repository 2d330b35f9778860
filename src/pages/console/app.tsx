import { useLayoutEffect } from 'preact/hooks';
import { LinkedPage } from '../shared/linked-page.js';
import { useRoute } from '../shared/state/route.js';
import { useSession } from '../shared/state/session.js';
import { Empty } from '../shared/ui/states.js';
import { NoAccess } from '../shared/views/no-access.js';
import { TopBar } from '../shared/views/top-bar.js';
import { Audit } from './views/audit.js';
import { Find } from './views/find.js';
import { NewOperation } from './views/new-operation.js';
import { OperationList } from './views/operation-list.js';
import { OperationPage } from './views/operation-page.js';
import { OrgPage } from './views/org-page.js';
import { Overview } from './views/overview.js';
import { Trouble } from './views/trouble.js';

const remedy = 'Run “hookline console” with the admin key to get a new link.';

const tabs = {
  overview: 'Overview',
  trouble: 'Trouble',
  find: 'Find',
  operations: 'Operations',
  audit: 'Audit',
};

const isConsoleToken = (token: string) => /^hkc_[\da-f]{64}$/.test(token);

export function App() {
  const route = useRoute();
  if (route.token && !isConsoleToken(route.token)) return <OtherToken token={route.token} />;
  return (
    <LinkedPage route={route} remedy={remedy}>
      <Console />
    </LinkedPage>
  );
}

/** It may be the admin key, so it is sent nowhere and does not stay in the history. */
function OtherToken({ token }: { token: string }) {
  useLayoutEffect(() => {
    if (token !== 'refused') location.replace('#refused');
  });
  return <NoAccess reason="foreign" remedy={remedy} />;
}

function Console() {
  const { caller, route } = useSession();
  const [section = 'overview', id] = route.path;
  const current = { orgs: 'find', 'new-operation': 'operations' }[section] ?? section;
  return (
    <>
      <TopBar title="Hookline" subtitle={caller.actor}>
        <nav class="tabs sections" aria-label="Main">
          {Object.entries(tabs).map(([name, label]) => (
            <a key={name} href={route.href(name)} aria-current={name === current}>
              {label}
            </a>
          ))}
        </nav>
      </TopBar>
      <main class="page">
        <View key={route.path.slice(0, 2).join('/')} section={section} id={id} />
      </main>
    </>
  );
}

function View({ section, id }: { section: string; id?: string }) {
  const { can, route } = useSession();
  if (section === 'overview') return <Overview />;
  if (section === 'trouble') return <Trouble />;
  if (section === 'find') return <Find only={id} />;
  if (section === 'orgs' && id) return <OrgPage id={id} />;
  if (section === 'operations') return id ? <OperationPage id={id} /> : <OperationList />;
  if (section === 'new-operation' && can.steer) return <NewOperation key={JSON.stringify(route.query)} />;
  if (section === 'audit') return <Audit />;
  return <Empty title="There is no such page">Choose a section above.</Empty>;
}
