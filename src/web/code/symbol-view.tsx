import type { ReactNode } from "react";
import { Link } from "wouter";
import type { QueryOutput } from "../../contract/queries.js";
import { usePages } from "../api.js";
import { SymbolLink, useChangedUrl, useParameters, useScope, useTitle, useUrl } from "../navigation.js";
import { AsOf, Notes, Results } from "../parts/answers.js";
import { choiceOf, DefinitionHeading } from "../parts/definition.js";
import { Source } from "../parts/source.js";
import { Tabs } from "../parts/tabs.js";
import { SEARCH_KINDS, searchUrl } from "../search/search-kinds.js";
import { Relations } from "./relations.js";

export function SymbolView(): ReactNode {
  const { name = "", file, line } = useParameters();
  const scope = useScope();
  const changed = useChangedUrl();
  const pages = usePages("def", { name, file });
  const answer = pages.data?.pages[0];
  const found = pages.data?.pages.flatMap((page) => page.results) ?? [];
  const chosen = found.find(({ path, startLine }) => path === file && startLine === Number(line)) ?? found[0];
  const namesakes = found.filter((definition) => definition !== chosen);
  useTitle(name);

  return (
    <div className="page wide">
      <Tabs labels={SEARCH_KINDS} current="symbols" urlOf={(kind) => searchUrl(kind, name, { ...scope })} />
      {answer && !chosen ? (
        <Undefined name={name} answer={answer} />
      ) : (
        <div className="halves">
          <div>
            <Results pages={pages} nothing={`No definition of ${name}`}>
              {() =>
                [chosen ?? [], namesakes].flat().map((definition, index) => (
                  <section key={index} className="card" aria-current={index === 0 && namesakes.length > 0}>
                    <DefinitionHeading definition={definition} href={changed(choiceOf(definition))}>
                      {index > 0 && <Link href={changed(choiceOf(definition))}>Choose this one</Link>}
                    </DefinitionHeading>
                    {definition.doc && <pre className="doc">{definition.doc}</pre>}
                    <Source path={definition.path} text={definition.source} firstLine={definition.startLine} />
                  </section>
                ))
              }
            </Results>
          </div>
          {chosen && <Relations definition={chosen} namesakes={namesakes} />}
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
