import type { ReactNode } from "react";
import { Link } from "wouter";
import type { CommitSummary } from "../../contract/scope.js";
import { FileLink, SymbolLink, useUrl } from "../navigation.js";
import { highlight } from "./highlight.js";

interface CommitRowProps {
  commit: CommitSummary;
  /** Names or paths whose hunks the commit's page shows first. */
  focus?: string;
  tag?: ReactNode;
  children?: ReactNode;
}

export function CommitRow({ commit, focus, tag, children }: CommitRowProps): ReactNode {
  const { sha, subject, date, author } = commit;
  return (
    <li>
      <div className="row-title">
        <Link href={useUrl()("/commit", { sha, focus })} data-row>
          {subject || "(no subject)"}
        </Link>
        {tag}
      </div>
      <div className="faint small">
        <span className="mono">{sha.slice(0, 12)}</span> · {date.slice(0, 10)} · {author.replace(/ <.*/, "")}
      </div>
      {children}
    </li>
  );
}

interface Hit {
  path: string;
  line: number;
  text: string;
  /** The definition that the line stands in, or that it calls. */
  name?: string;
  remark?: string;
}

/** Lines of code, under the names of their files. */
export function HitList({ hits }: { hits: Hit[] }): ReactNode {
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
              {highlight(text.trim().slice(0, 400), path)[0]?.map(({ types, content }, position) => (
                <span key={position} className={types.join(" ")}>
                  {content}
                </span>
              ))}
            </code>
          </Link>
          {remark && <span className="badge">{remark}</span>}
          {name && <SymbolLink name={name} file={path} />}
        </div>
      ))}
    </section>
  ));
}
