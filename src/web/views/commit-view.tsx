import type { ReactNode } from "react";
import { Link } from "wouter";
import type { QueryOutput } from "../../contract/queries.js";
import { useAnswer, usePages } from "../api.js";
import { FileLink, useParameters, useTitle, useUrl } from "../navigation.js";
import { FileDiff } from "../parts/diff.js";
import { CommitRow } from "../parts/lists.js";
import { Loaded, More, Notes } from "../parts/states.js";
import { joinHunks } from "./join-hunks.js";

type Commit = QueryOutput<"show">;

export function CommitView(): ReactNode {
  const { sha = "", focus } = useParameters();
  const pages = usePages("show", { sha, focus, all: true, context: 4, limit: 60 });
  const links = useAnswer("links", { sha, all: true }).data;
  const url = useUrl();
  useTitle(pages.data?.pages[0]?.subject);

  return (
    <Loaded query={pages}>
      {(data) => {
        const commit = data.pages[0] as Commit;
        const hunks = data.pages.flatMap((page) => page.hunks);
        const body = commit.message.replace(commit.subject, "").trim();
        return (
          <article className="page">
            <h1>{commit.subject}</h1>
            <p className="facts">
              <span>{commit.author}</span>
              <span>{commit.date.slice(0, 10)}</span>
              <span className="mono">{commit.sha}</span>
              {links?.firstTag && <span className="badge">first in {links.firstTag}</span>}
              {commit.parents.map((parent) => (
                <Link key={parent} href={url("/commit", { sha: parent })}>
                  parent <span className="mono">{parent.slice(0, 12)}</span>
                </Link>
              ))}
            </p>
            {body && <pre className="card message">{body}</pre>}
            {links && links.results.length > 0 && (
              <ul className="rows card">
                {links.results.map((link) => (
                  <CommitRow
                    key={link.relation + link.sha}
                    commit={link}
                    tag={<span className="badge">{link.relation.replace("-", " ")}</span>}
                  />
                ))}
              </ul>
            )}
            <Notes notes={commit.notes} />
            {[...new Set(hunks.map(({ path }) => path))].map((path) => (
              <ChangedFile key={path} path={path} commit={commit} hunks={hunks.filter((hunk) => hunk.path === path)} />
            ))}
            <p className="after-list">
              <More pages={pages} />
            </p>
            <details>
              <summary>All files changed ({commit.files.length})</summary>
              {commit.files.map(({ path, oldPath, status }) => (
                <div key={path} className="mono">
                  {status} {oldPath && `${oldPath} → `}
                  {path}
                </div>
              ))}
            </details>
          </article>
        );
      }}
    </Loaded>
  );
}

function ChangedFile({ path, commit, hunks }: { path: string; commit: Commit; hunks: Commit["hunks"] }): ReactNode {
  const file = commit.files.find((changed) => changed.path === path);
  const heading = (
    <>
      <FileLink path={path} />
      {file && file.status !== "modified" && <span className="badge">{file.status}</span>}
      <span className="push faint">{file && `+${file.added} −${file.removed}`}</span>
    </>
  );
  return <FileDiff path={path} heading={heading} hunks={joinHunks(hunks)} />;
}
