import { CustomerTabs, CustomerView } from './customer-view.js';
import { LinkedPage } from './linked-page.js';
import { useRoute } from './state/route.js';
import { useSession } from './state/session.js';
import { TopBar } from './views/top-bar.js';

export function App() {
  return (
    <LinkedPage
      route={useRoute()}
      remedy="Go back to the app that sent you here and open your webhook settings again."
    >
      <Portal />
    </LinkedPage>
  );
}

function Portal() {
  const { caller, route } = useSession();
  return (
    <>
      <TopBar title="Webhooks" subtitle={caller.org?.name}>
        <nav class="tabs" aria-label="Main">
          <CustomerTabs route={route} />
        </nav>
      </TopBar>
      <main class="page">
        <CustomerView />
      </main>
    </>
  );
}
