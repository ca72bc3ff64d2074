import type { ReactNode } from "react";
import { Redirect, Route, Switch, useLocation } from "wouter";
import { FaultlineError } from "../contract/errors.js";
import { type Revision, useRevisions } from "./api.js";
import { CrashView } from "./crash/crash-view.js";
import { PasteView } from "./crash/paste-view.js";
import { JobListView } from "./job/job-list-view.js";
import { JobView } from "./job/job-view.js";
import { ScopeContext, useChangedUrl, useParameters } from "./navigation.js";
import { Header } from "./parts/header.js";
import { Contained, Empty, Loaded } from "./parts/states.js";
import { useScrollMemory } from "./scroll-memory.js";
import { useShortcuts } from "./shortcuts.js";
import { CommitView } from "./views/commit-view.js";
import { FileView } from "./views/file-view.js";
import { SearchView } from "./views/search-view.js";
import { StableView } from "./views/stable-view.js";
import { SymbolView } from "./views/symbol-view.js";
import { TokenView } from "./views/token-view.js";

export function App(): ReactNode {
  useShortcuts();
  const scroller = useScrollMemory();
  const [path] = useLocation();
  const revisions = useRevisions();
  const { repo = revisions.data?.[0]?.repo, rev } = useParameters();
  const locked = revisions.error instanceof FaultlineError && revisions.error.code === "unauthorized";

  return (
    <ScopeContext value={{ repo, rev }}>
      <Header revisions={revisions.data ?? []} />
      <main ref={scroller}>
        <Contained key={path}>
          {locked ? <TokenView /> : <Loaded query={revisions}>{(found) => <Views revisions={found} />}</Loaded>}
        </Contained>
      </main>
    </ScopeContext>
  );
}

function Views({ revisions }: { revisions: Revision[] }): ReactNode {
  const { repo } = useParameters();
  const changed = useChangedUrl();
  const [first] = revisions;
  if (!first) {
    return (
      <Empty title="Nothing is indexed yet">
        Run <code>faultline index REPO --rev TAG</code> on the server. This page notices by itself.
      </Empty>
    );
  }
  // A URL that names its repository still means the same when another one is indexed.
  if (!repo && !location.pathname.startsWith("/jobs")) return <Redirect to={changed({ repo: first.repo })} replace />;
  return (
    <Switch>
      <Route path="/crash" component={CrashView} />
      <Route path="/search" component={SearchView} />
      <Route path="/symbol" component={SymbolView} />
      <Route path="/file" component={FileView} />
      <Route path="/commit" component={CommitView} />
      <Route path="/stable" component={StableView} />
      <Route path="/jobs" component={JobListView} />
      <Route path="/jobs/:id">{({ id }) => <JobView key={id} id={id} />}</Route>
      <Route component={PasteView} />
    </Switch>
  );
}
