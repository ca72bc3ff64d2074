import type { ReactNode } from "react";
import { Link } from "wouter";
import { CallerError } from "../../contract/errors.js";
import type { QueryOutput } from "../../contract/queries.js";
import { counted } from "../../contract/wording.js";
import { useAnswer, usePages } from "../api.js";
import { FileLink, shortHash, useParameters, useTitle, useUrl } from "../navigation.js";
import { AsOf, More, Notes } from "../parts/answers.js";
import { Disclosure } from "../parts/controls.js";
import { FileDiff } from "../parts/diff.js";
import { Linked } from "../parts/linked.js";
import { CommitRow } from "../parts/lists.js";
import { Empty, Failed, Loaded } from "../parts/states.js";
import { joinHunks } from "./join-hunks.js";

type Commit = QueryOutput<"show">;
type ChangedFile = Commit["files"][number];

const FEW_FILES = 20;

export function CommitView(): ReactNode {
  const { sha = "", focus } = useParameters();
  const pages = usePages("show", { sha, focus, all: true, context: 4, limit: 60 });
  const { data: links, error: linksError, refetch } = useAnswer("links", { sha, all: true });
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
          <article key={commit.sha} className="page wide">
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
                  parent <span className="mono">{shortHash(parent)}</span>
                </Link>
              ))}
            </p>
            <div className="halves commit">
              <div className="beside" data-scroll="beside">
                {body && (
                  <pre className="card message">
                    <Linked text={body} mentions={links?.mentions} />
                  </pre>
                )}
                {links && <Relations links={links} />}
                {linksError && (
                  <section aria-label="Related commits">
                    <h2>What fixes it, and what it fixes, is not known</h2>
                    <Failed error={linksError} retry={refetch} />
                  </section>
                )}
                <Files commit={commit} />
              </div>
              <div>
                <Notes notes={data.pages.flatMap((page) => page.notes)} />
                {hunks.length === 0 && <Empty title="No changed lines to show" />}
                {[...new Set(hunks.map(({ path }) => path))].map((path) => (
                  <FileHunks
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

/** A file's diffstat. A file can have no changed lines if it is binary, empty, renamed, or only changed mode. */
function sizeOf({ binary, added, removed }: ChangedFile): string {
  if (binary) return "binary";
  return added + removed > 0 ? `+${added} −${removed}` : "no lines";
}

/** Links to the file as of the commit, or as of its parent if the commit deleted the file. */
function ChangedFileLink({ commit, file, line }: { commit: Commit; file: ChangedFile; line?: number }): ReactNode {
  const isGone = file.status === "deleted";
  const place = { path: file.path, sha: isGone ? commit.parents[0] : commit.sha, line: isGone ? undefined : line };
  return (
    <Link href={useUrl()("/file", place)} className="mono" data-row>
      {file.path}
    </Link>
  );
}

function Files({ commit }: { commit: Commit }): ReactNode {
  const { files } = commit;
  return (
    <Disclosure
      name="files"
      summary={`${counted(files.length, "file")} changed`}
      startsOpen={files.length <= FEW_FILES}
    >
      {() =>
        files.map((file) => (
          <div key={file.path} className="mono file-change">
            <span>
              {file.oldPath && `${file.oldPath} → `}
              <ChangedFileLink commit={commit} file={file} />
            </span>
            <span className="push faint">{sizeOf(file)}</span>
          </div>
        ))
      }
    </Disclosure>
  );
}

function FileHunks({ path, commit, hunks }: { path: string; commit: Commit; hunks: Commit["hunks"] }): ReactNode {
  const file = commit.files.find((changed) => changed.path === path);
  const line = Math.min(
    ...hunks.flatMap(({ added, after, newStart }) => (added.length || after?.length ? newStart : [])),
  );
  const heading = file ? (
    <>
      <ChangedFileLink commit={commit} file={file} line={Number.isFinite(line) ? line : undefined} />
      {file.status !== "modified" && <span className="badge">{file.status}</span>}
      <span className="push faint">{sizeOf(file)}</span>
    </>
  ) : (
    <FileLink path={path} sha={commit.sha} />
  );
  return <FileDiff path={path} heading={heading} hunks={joinHunks(hunks)} />;
}
