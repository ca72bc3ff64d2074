import type { ReactNode } from "react";
import { Link } from "wouter";
import type { CommitSummary } from "../../contract/scope.js";
import { FileLink, SymbolLink, shortHash, useUrl } from "../navigation.js";
import { Prose } from "./linked.js";
import { type Finder, MatchedLine } from "./matches.js";

interface CommitRowProps {
  commit: CommitSummary;
  /** Names or paths whose hunks the commit's page shows first. */
  focus?: string;
  tag?: ReactNode;
  /** Finds the parts of the subject to highlight. */
  find?: Finder | undefined;
  children?: ReactNode;
}

export function CommitRow({ commit, focus, tag, find, children }: CommitRowProps): ReactNode {
  const { sha, subject, date, author } = commit;
  return (
    <li>
      <div className="row-title">
        <Link href={useUrl()("/commit", { sha, focus })} data-row>
          {subject ? <MatchedLine text={subject} find={find} /> : "(no subject)"}
        </Link>
        {tag}
      </div>
      <div className="faint small">
        <span className="mono">{shortHash(sha)}</span> · {date.slice(0, 10)} · {author.replace(/ <.*/, "")}
      </div>
      {children}
    </li>
  );
}

export function Reasons({ reasons }: { reasons: string[] }): ReactNode {
  return (
    <ul className="reasons">
      {reasons.map((reason, index) => (
        <li key={index}>
          <Prose text={reason} />
        </li>
      ))}
    </ul>
  );
}

interface Hit {
  path: string;
  line: number;
  text: string;
  /** The name of the definition that contains the line. */
  name?: string;
  remark?: string;
}

/** Lines of code, under the names of their files. */
export function HitList({ hits, find }: { hits: Hit[]; find: Finder }): ReactNode {
  const url = useUrl();
  const files = new Map<string, Hit[]>();
  for (const hit of hits) files.set(hit.path, [...(files.get(hit.path) ?? []), hit]);

  return [...files].map(([path, lines]) => (
    <section key={path} className="card">
      <header className="card-heading">
        <FileLink path={path} />
      </header>
      {lines.map(({ line, text, name, remark }, index) => (
        <div key={index} className="hit">
          <Link href={url("/file", { path, line })} data-row>
            <span className="line-number">{line}</span>
            <code>
              <MatchedLine text={text} path={path} find={find} />
            </code>
          </Link>
          {remark && <span className="badge">{remark}</span>}
          {name && <SymbolLink name={name} file={path} />}
        </div>
      ))}
    </section>
  ));
}
