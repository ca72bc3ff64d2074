import type { ReactNode } from "react";
import { Redirect, Route, Switch, useLocation } from "wouter";
import { FaultlineError } from "../contract/errors.js";
import { type Revision, useRevisions } from "./api.js";
import { usePlaces } from "./browser/places.js";
import { useShortcuts } from "./browser/shortcuts.js";
import { CaseListView } from "./cases/case-list-view.js";
import { CaseView } from "./cases/case-view.js";
import { CommitView } from "./code/commit-view.js";
import { FileView } from "./code/file-view.js";
import { SymbolView } from "./code/symbol-view.js";
import { CrashView } from "./crash/crash-view.js";
import { PasteView } from "./crash/paste-view.js";
import { JobListView } from "./job/job-list-view.js";
import { JobView } from "./job/job-view.js";
import { ScopeContext, useChangedUrl, useParameters } from "./navigation.js";
import { Header, hasOwnScope } from "./parts/header.js";
import { Contained, Empty, Loaded } from "./parts/states.js";
import { SearchView } from "./search/search-view.js";
import { GroupView } from "./views/group-view.js";
import { StableView } from "./views/stable-view.js";
import { TokenView } from "./views/token-view.js";

export function App(): ReactNode {
  useShortcuts();
  usePlaces();
  const [path] = useLocation();
  const revisions = useRevisions();
  const { repo = revisions.data?.[0]?.repo, rev, commit } = useParameters();
  const locked = revisions.error instanceof FaultlineError && revisions.error.code === "unauthorized";

  return (
    <ScopeContext value={{ repo, rev, commit }}>
      <Header revisions={revisions.data ?? []} />
      <main data-scroll="main" tabIndex={-1}>
        <Contained key={path}>
          {locked ? <TokenView /> : <Loaded query={revisions}>{(found) => <Views revisions={found} />}</Loaded>}
        </Contained>
      </main>
    </ScopeContext>
  );
}

function Views({ revisions }: { revisions: Revision[] }): ReactNode {
  const { repo } = useParameters();
  const [path] = useLocation();
  const changed = useChangedUrl();
  const [first] = revisions;
  if (!first && !hasOwnScope(path)) {
    return (
      <Empty title="Nothing is indexed yet">
        Run <code>faultline index REPO --rev TAG</code> on the server. This page notices by itself.
      </Empty>
    );
  }
  // Put the repository in the URL, so that the link keeps its meaning when another repository is indexed.
  if (first && !repo && !hasOwnScope(path)) return <Redirect to={changed({ repo: first.repo })} replace />;
  return (
    <Switch>
      <Route path="/crash" component={CrashView} />
      <Route path="/group" component={GroupView} />
      <Route path="/search" component={SearchView} />
      <Route path="/symbol" component={SymbolView} />
      <Route path="/file" component={FileView} />
      <Route path="/commit" component={CommitView} />
      <Route path="/stable" component={StableView} />
      <Route path="/cases" component={CaseListView} />
      <Route path="/cases/:id">{({ id }) => <CaseView id={id} />}</Route>
      <Route path="/jobs" component={JobListView} />
      <Route path="/jobs/:id">{({ id }) => <JobView key={id} id={id} />}</Route>
      <Route component={PasteView} />
    </Switch>
  );
}
