import type { ReactNode } from "react";
import { Link } from "wouter";
import type { QueryOutput } from "../../contract/queries.js";
import { usePages } from "../api.js";
import { SymbolLink, useChangedUrl, useParameters, useScope, useTitle, useUrl } from "../navigation.js";
import { AsOf, Notes, Results } from "../parts/answers.js";
import { DefinitionHeading } from "../parts/definition.js";
import { CommitRow, HitList } from "../parts/lists.js";
import { Source } from "../parts/source.js";
import { Tabs } from "../parts/tabs.js";
import { SEARCH_KINDS, searchUrl } from "./search-kinds.js";

const RELATIONS = { callers: "Callers", callees: "Callees", refs: "Uses", history: "History" };

export function SymbolView(): ReactNode {
  const { name = "", file, show = "callers" } = useParameters();
  const scope = useScope();
  const changed = useChangedUrl();
  const definitions = usePages("def", { name, file, limit: 5 });
  const answer = definitions.data?.pages[0];
  const best = answer?.results[0];
  useTitle(name);
  // A member is known by its struct, and a frame such as `f.isra.0` by its definition's name.
  const subject = {
    name: best?.kind === "member" && best.parent ? `${best.parent}.${best.name}` : (best?.name ?? name),
    file: best?.path,
  };

  return (
    <div className="page wide">
      <Tabs labels={SEARCH_KINDS} current="symbols" urlOf={(kind) => searchUrl(kind, name, { ...scope })} />
      {answer && !best ? (
        <Undefined name={name} answer={answer} />
      ) : (
        <div className="halves">
          <div>
            <Results pages={definitions} nothing={`No definition of ${name}`}>
              {(found) =>
                found.map((definition, index) => (
                  <section key={index} className="card">
                    <DefinitionHeading definition={definition} />
                    {definition.doc && <pre className="doc">{definition.doc}</pre>}
                    <Source path={definition.path} text={definition.source} firstLine={definition.startLine} />
                  </section>
                ))
              }
            </Results>
          </div>
          {best && (
            <div className="beside">
              <Tabs labels={RELATIONS} current={show} urlOf={(other) => changed({ show: other })} />
              {show === "history" && <History {...subject} />}
              {show === "refs" && <Uses name={subject.name} />}
              {(show === "callers" || show === "callees") && <Calls query={show} {...subject} />}
            </div>
          )}
        </div>
      )}
    </div>
  );
}

function Undefined({ name, answer }: { name: string; answer: QueryOutput<"def"> }): ReactNode {
  const { suggestions, notes, repo, commit } = answer;
  const url = useUrl();
  return (
    <div className="empty">
      <h2>No definition of {name}</h2>
      <p>
        <AsOf repo={repo} commit={commit} />
      </p>
      {suggestions.map((other) => (
        <p key={other}>
          Did you mean <SymbolLink name={other} />?
        </p>
      ))}
      <p>
        It may be local to a function, or gone. Look for it in the{" "}
        <Link href={url("/search", { in: "code", q: name })}>code</Link> or in past{" "}
        <Link href={url("/search", { in: "commits", q: name })}>commits</Link>.
      </p>
      {suggestions.length === 0 && <Notes notes={notes} />}
    </div>
  );
}

interface Subject {
  name: string;
  file?: string | undefined;
}

function Calls({ query, ...subject }: Subject & { query: "callers" | "callees" }): ReactNode {
  return (
    <Results pages={usePages(query, subject)} nothing={`No ${query} are known`}>
      {(sites) => <HitList hits={sites.map((site) => ({ ...site, remark: site.indirect ? `via ${site.via}` : "" }))} />}
    </Results>
  );
}

function Uses({ name }: Subject): ReactNode {
  return (
    <Results pages={usePages("refs", { name })} nothing="No uses are known">
      {(uses) => <HitList hits={uses.map((found) => ({ ...found, remark: found.use }))} />}
    </Results>
  );
}

function History(subject: Subject): ReactNode {
  return (
    <Results pages={usePages("history", subject)} nothing="No commit changed it">
      {(commits) => (
        <ul className="rows card">
          {commits.map((commit) => {
            const change = commit.change === "modified" ? `+${commit.added} −${commit.removed}` : commit.change;
            const tag = <span className="badge">{change}</span>;
            return <CommitRow key={commit.sha} commit={commit} focus={`${subject.name} ${commit.path}`} tag={tag} />;
          })}
        </ul>
      )}
    </Results>
  );
}
