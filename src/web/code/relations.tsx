import type { ReactNode } from "react";
import { Link } from "wouter";
import type { CallSite, DefinitionSummary } from "../../contract/operations/symbols.js";
import { useAnswer, usePages } from "../api.js";
import { FileLink, useChangedUrl, useParameters, useUrl } from "../navigation.js";
import { Results } from "../parts/answers.js";
import { choiceOf, fullNameOf } from "../parts/definition.js";
import { CommitRow, HitList } from "../parts/lists.js";
import { finderOfName } from "../parts/matches.js";
import { Tabs } from "../parts/tabs.js";

const RELATIONS = { callers: "Callers", callees: "Callees", refs: "Uses", history: "History" };

interface Subject {
  definition: DefinitionSummary;
}

/** The panel beside a definition. `namesakes` are the name's other definitions, whose uses it leaves out. */
export function Relations({ definition, namesakes }: Subject & { namesakes: DefinitionSummary[] }): ReactNode {
  const { show = "callers" } = useParameters();
  const changed = useChangedUrl();
  const { path, startLine } = definition;
  return (
    <aside key={`${path}:${startLine}`} className="beside" data-scroll="beside" aria-label="Relations">
      <Tabs labels={RELATIONS} current={show} urlOf={(other) => changed({ show: other })} />
      {namesakes.length > 0 && (
        <p className="faint small">
          Of the {definition.kind} at <FileLink path={path} line={startLine} />
        </p>
      )}
      {show === "callers" && <Callers definition={definition} />}
      {show === "callees" && <Callees definition={definition} />}
      {show === "refs" && <Uses definition={definition} namesakes={namesakes} />}
      {show === "history" && <History definition={definition} />}
    </aside>
  );
}

function Callers({ definition }: Subject): ReactNode {
  const pages = usePages("callers", { name: fullNameOf(definition), file: definition.path });
  return (
    <Results pages={pages} nothing="No callers are known">
      {(sites) => (
        <HitList
          hits={sites.map((site) => ({ ...site, remark: site.indirect ? `via ${site.via}` : "" }))}
          find={finderOfName(definition.name)}
        />
      )}
    </Results>
  );
}

function Callees({ definition }: Subject): ReactNode {
  const pages = usePages("callees", {
    name: fullNameOf(definition),
    file: definition.path,
    line: definition.startLine,
  });
  return (
    <Results pages={pages} nothing="No callees are known">
      {(sites) => (
        <ul className="rows card callees">
          {sites
            .filter((site, index) => sites.findIndex(({ name }) => name === site.name) === index)
            .map((site) => (
              <Callee key={site.name} first={site} calls={sites.filter(({ name }) => name === site.name)} />
            ))}
        </ul>
      )}
    </Results>
  );
}

/** Links to the callee's definition, or to the call if there is none, as for a library function or a local pointer. */
function Callee({ first: { name, path, line, via }, calls }: { first: CallSite; calls: CallSite[] }): ReactNode {
  const url = useUrl();
  const isPointer = name === via;
  const isMember = /^\w+\.\w+$/.test(name);
  const lookup = useAnswer("def", { name, file: path, limit: 1 }, !isPointer || isMember);
  const definition = lookup.data?.results.find(({ kind }) => (kind === "member") === isMember);
  const remark = isPointer ? "a pointer" : via ? `via ${via}` : lookup.data && !definition && "not defined here";
  // A function called through a pointer may be any definition of that name, so the link does not pick one.
  const choice = definition && (via && !isPointer ? { name, file: path } : choiceOf(definition));
  return (
    <li className="row-title">
      <Link href={choice ? url("/symbol", choice) : url("/file", { path, line })} className="mono" data-row>
        {name}
      </Link>
      {remark && <span className="badge">{remark}</span>}
      <span className="push small quiet call-lines">
        {[...new Set(calls.map((call) => call.line))].map((each) => (
          <FileLink key={each} path={path} line={each}>
            :{each}
          </FileLink>
        ))}
      </span>
    </li>
  );
}

/** Whether a definition is visible only in its own source file. */
const isFileLocal = ({ path, kind, linkage }: DefinitionSummary): boolean =>
  /\.[cS]$/.test(path) && kind !== "member" && (linkage === "static" || (kind !== "function" && kind !== "variable"));

function Uses({ definition, namesakes }: Subject & { namesakes: DefinitionSummary[] }): ReactNode {
  const others = namesakes.filter((other) => other.path !== definition.path && other.kind !== "member");
  const elsewhere = others.filter(isFileLocal).map((other) => `!${other.path}`);
  const path = others.length > 0 && isFileLocal(definition) ? [definition.path] : elsewhere;
  return (
    <Results pages={usePages("refs", { name: fullNameOf(definition), path })} nothing="No uses are known">
      {(uses) => (
        <HitList hits={uses.map((found) => ({ ...found, remark: found.use }))} find={finderOfName(definition.name)} />
      )}
    </Results>
  );
}

function History({ definition: { name, path, startLine, endLine } }: Subject): ReactNode {
  return (
    <Results pages={usePages("history", { name: `${path}:${startLine}-${endLine}` })} nothing="No commit changed it">
      {(commits) => (
        <ul className="rows card">
          {commits.map((commit) => {
            const change = commit.change === "modified" ? `+${commit.added} −${commit.removed}` : commit.change;
            const tag = <span className="badge">{change}</span>;
            return <CommitRow key={commit.sha} commit={commit} focus={`${name} ${commit.path}`} tag={tag} />;
          })}
        </ul>
      )}
    </Results>
  );
}
