import type { ReactNode } from "react";
import { Link } from "wouter";
import { useAnswer, usePages } from "../api.js";
import { Pinned, shortHash, useChangedUrl, useParameters, useTitle, useUrl } from "../navigation.js";
import { AsOf, Results } from "../parts/answers.js";
import { usePane } from "../parts/pane.js";
import { Loaded } from "../parts/states.js";
import { FileText, type LineRange, readRange, windowAround } from "./file-text.js";
import { SameLine } from "./same-line.js";

const MOST_DEFINITIONS = 2000;

interface FileProps {
  path: string;
  range: LineRange | undefined;
}

export function FileView(): ReactNode {
  const { path = "", line, sha, from } = useParameters();
  const range = readRange(line);
  useTitle(path);
  if (sha) return <FileAtCommit key={path} path={path} range={range} sha={sha} />;
  if (from && range) return <SameLine path={path} line={range.first} from={from} />;
  return <FileInRevision key={path} path={path} range={range} />;
}

function FileInRevision({ path, range }: FileProps): ReactNode {
  return (
    <Loaded query={useAnswer("find-files", { name: path, limit: 1 })}>
      {({ results: [file], repo, commit }) => (
        <Pinned repo={repo} commit={commit}>
          {file?.path === path ? (
            <div className="panes file">
              <Outline path={path} line={range?.first} />
              <IndexedText path={path} range={range} lineCount={file.lineCount} />
            </div>
          ) : (
            <FileChoice name={path} />
          )}
        </Pinned>
      )}
    </Loaded>
  );
}

function IndexedText({ path, range, lineCount }: FileProps & { lineCount: number }): ReactNode {
  const lines = useAnswer("lines", { path, ...windowAround(range, lineCount) });
  return (
    <section className="pane code">
      <Loaded query={lines}>
        {(answer) => (
          <FileText {...answer} range={range} lineCount={lineCount}>
            <AsOf repo={answer.repo} commit={answer.commit} />
          </FileText>
        )}
      </Loaded>
    </section>
  );
}

/** Shows a file as of any commit. There is no outline, since most commits' code is not indexed. */
function FileAtCommit({ path, range, sha }: FileProps & { sha: string }): ReactNode {
  const url = useUrl();
  const file = { sha, path, all: true };
  const head = useAnswer("show-file", { ...file, limit: 1 });
  const lines = useAnswer("show-file", { ...file, ...windowAround(range, head.data?.lineCount ?? 0) }, head.isSuccess);
  return (
    <div className="panes file alone">
      <section className="pane code">
        <Loaded query={head.isSuccess ? lines : head}>
          {(answer) => (
            <FileText {...answer} range={range}>
              <span className="badge warn">
                as of commit <Link href={url("/commit", { sha: answer.sha })}>{shortHash(answer.sha)}</Link>
              </span>{" "}
              Its names lead to{" "}
              <Link href={url("/file", { path })}>
                <AsOf repo={answer.repo} commit={answer.commit} />
              </Link>
            </FileText>
          )}
        </Loaded>
      </section>
    </div>
  );
}

function Outline({ path, line = 0 }: { path: string; line: number | undefined }): ReactNode {
  const changed = useChangedUrl();
  const outline = useAnswer("outline", { path, limit: MOST_DEFINITIONS });
  return (
    <nav className="pane outline" aria-label="Definitions" {...usePane("outline", outline.data && line)}>
      <h2>Definitions</h2>
      <Loaded query={outline}>
        {({ results, truncated }) => (
          <>
            {results.map(({ name, kind, startLine, endLine }, index) => (
              <Link
                key={index}
                href={changed({ line: startLine })}
                aria-current={line >= startLine && line <= endLine}
                className="choice"
                data-row
              >
                <span className="mono">{name}</span> <span className="faint small push">{kind}</span>
              </Link>
            ))}
            {results.length === 0 && <p className="faint small">None.</p>}
            {truncated && <p className="faint small">Only the first {MOST_DEFINITIONS} are listed.</p>}
          </>
        )}
      </Loaded>
    </nav>
  );
}

/**
 * Lists the files whose path ends in `name`. Even a single match is not opened automatically: the link may mean another
 * file, which this revision lacks.
 */
function FileChoice({ name }: { name: string }): ReactNode {
  const changed = useChangedUrl();
  return (
    <div className="page">
      <h1>
        No file has the whole path <span className="mono">{name}</span>
      </h1>
      <Results pages={usePages("find-files", { name })} nothing="No file's path ends in it, either">
        {(files) => (
          <ul className="rows card" aria-label="Files of that name">
            {files.map(({ path }) => (
              <li key={path}>
                <Link href={changed({ path })} className="mono" data-row>
                  {path}
                </Link>
              </li>
            ))}
          </ul>
        )}
      </Results>
    </div>
  );
}
