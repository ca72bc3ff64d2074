import type { ReactNode } from "react";
import { Link } from "wouter";
import { CallerError } from "../../contract/errors.js";
import type { QueryOutput } from "../../contract/queries.js";
import { counted } from "../../contract/wording.js";
import { useAnswer, usePages } from "../api.js";
import { FileLink, useParameters, useTitle, useUrl } from "../navigation.js";
import { AsOf, More, Notes } from "../parts/answers.js";
import { FileDiff } from "../parts/diff.js";
import { Linked } from "../parts/linked.js";
import { CommitRow } from "../parts/lists.js";
import { Empty, Loaded } from "../parts/states.js";
import { joinHunks } from "./join-hunks.js";

type Commit = QueryOutput<"show">;

const FEW_FILES = 20;

export function CommitView(): ReactNode {
  const { sha = "", focus } = useParameters();
  const pages = usePages("show", { sha, focus, all: true, context: 4, limit: 60 });
  const links = useAnswer("links", { sha, all: true }).data;
  // Without `all`, only an ancestor of the revision is found.
  const isElsewhere = useAnswer("show", { sha, limit: 1 }).error instanceof CallerError;
  const url = useUrl();
  useTitle(pages.data?.pages[0]?.subject);

  return (
    <Loaded query={pages}>
      {(data) => {
        const commit = data.pages[0] as Commit;
        const hunks = data.pages.flatMap((page) => page.hunks);
        const body = commit.message.replace(commit.subject, "").trim();
        return (
          <article className="page wide">
            <h1>{commit.subject}</h1>
            <p className="facts">
              <span>{commit.author}</span>
              <span>{commit.date.slice(0, 10)}</span>
              <span className="mono">{commit.sha}</span>
              {links?.firstTag && <span className="badge">first in {links.firstTag}</span>}
              {isElsewhere && (
                <span className="badge warn">
                  not an ancestor of <AsOf repo={commit.repo} commit={commit.commit} />
                </span>
              )}
              {commit.parents.map((parent) => (
                <Link key={parent} href={url("/commit", { sha: parent })}>
                  parent <span className="mono">{parent.slice(0, 12)}</span>
                </Link>
              ))}
            </p>
            <div className="halves commit">
              <div className="beside">
                {body && (
                  <pre className="card message">
                    <Linked text={body} />
                  </pre>
                )}
                {links && <Relations links={links} />}
                <Files files={commit.files} />
              </div>
              <div>
                <Notes notes={data.pages.flatMap((page) => page.notes)} />
                {hunks.length === 0 && <Empty title="No changed lines to show" />}
                {[...new Set(hunks.map(({ path }) => path))].map((path) => (
                  <ChangedFile
                    key={path}
                    path={path}
                    commit={commit}
                    hunks={hunks.filter((hunk) => hunk.path === path)}
                  />
                ))}
                <p className="after-list">
                  <More pages={pages} />
                </p>
              </div>
            </div>
          </article>
        );
      }}
    </Loaded>
  );
}

function Relations({ links: { results, revisions } }: { links: QueryOutput<"links"> }): ReactNode {
  if (results.length === 0) return null;
  const affected = revisions.filter(({ status }) => status === "affected");
  return (
    <>
      <ul className="rows card">
        {results.map((link) => (
          <CommitRow
            key={link.relation + link.sha}
            commit={link}
            tag={<span className="badge push">{link.relation.replace("-", " ")}</span>}
          />
        ))}
      </ul>
      {affected.length > 0 && (
        <p className="note">These hold it and lack a fix: {affected.map(({ rev }) => rev).join(", ")}</p>
      )}
    </>
  );
}

function Files({ files }: Pick<Commit, "files">): ReactNode {
  return (
    <details open={files.length <= FEW_FILES}>
      <summary>{counted(files.length, "file")} changed</summary>
      {files.map(({ path, oldPath, added, removed }) => (
        <div key={path} className="mono file-change">
          {oldPath && `${oldPath} → `}
          {path}
          <span className="push faint">{`+${added} −${removed}`}</span>
        </div>
      ))}
    </details>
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
