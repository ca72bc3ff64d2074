import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { usePages } from "../api.js";
import { useChangedUrl, useParameters, useTitle } from "../navigation.js";
import { Results } from "../parts/answers.js";
import { CommitRow, HitList } from "../parts/lists.js";
import { Empty } from "../parts/states.js";
import { Tabs } from "../parts/tabs.js";
import { SEARCH_KINDS, searchUrl } from "./search-kinds.js";

const HINTS: Record<string, string> = {
  symbols: "A function, macro, type or member, such as pipe_write or file.f_op. A stack frame works as printed.",
  code: "A regular expression in RE2 syntax, matched against each line of every text file.",
  commits: "A regular expression, matched against commit messages and the lines that commits add or remove.",
  meaning: "A description in words, such as: use after free when a timer fires during teardown.",
};

export function SearchView(): ReactNode {
  const parameters = useParameters();
  const { q: text, in: kind = "symbols", path, fold } = parameters;
  useTitle(text ?? "Search");
  const pattern = { pattern: text ?? "", path: path?.trim().split(/\s+/), ignoreCase: Boolean(fold) };

  return (
    <div className="page">
      <Tabs labels={SEARCH_KINDS} current={kind} urlOf={(other) => searchUrl(other, text, parameters)} />
      {(kind === "code" || kind === "commits") && <Filters />}
      {!text && <Empty title="Press / to search">{HINTS[kind]}</Empty>}
      {text && kind === "meaning" && <ByMeaning text={text} />}
      {text && kind === "commits" && <Commits {...pattern} />}
      {text && kind !== "meaning" && kind !== "commits" && <Code {...pattern} />}
    </div>
  );
}

function Filters(): ReactNode {
  const { path, fold } = useParameters();
  const [, navigate] = useLocation();
  const changed = useChangedUrl();
  return (
    <form className="controls" action={(form) => navigate(changed({ path: String(form.get("path")) }))}>
      <input
        key={path}
        name="path"
        defaultValue={path}
        placeholder="Only in paths, such as: fs net/**/*.c !drivers"
        aria-label="Paths"
        className="grow"
      />
      <label>
        <input
          type="checkbox"
          checked={Boolean(fold)}
          onChange={({ target }) => navigate(changed({ fold: target.checked ? 1 : undefined }))}
        />
        Ignore case
      </label>
    </form>
  );
}

interface Pattern {
  pattern: string;
  path: string[] | undefined;
  ignoreCase: boolean;
}

function Code(pattern: Pattern): ReactNode {
  return (
    <Results pages={usePages("grep", pattern)} nothing="No line matches">
      {(hits) => <HitList hits={hits} />}
    </Results>
  );
}

function Commits(pattern: Pattern): ReactNode {
  return (
    <Results pages={usePages("commits", pattern)} nothing="No commit matches">
      {(commits) => (
        <ul className="rows card">
          {commits.map((commit) => (
            <CommitRow
              key={commit.sha}
              commit={commit}
              focus={commit.matches.find(({ path }) => path)?.path ?? undefined}
            >
              {commit.matches
                .filter(({ text }) => text !== commit.subject)
                .map(({ path, text }, index) => (
                  <div key={index} className="match" data-sign={path && text[0]}>
                    <span className="faint">{path ?? "message"}</span> <code>{text}</code>
                  </div>
                ))}
            </CommitRow>
          ))}
        </ul>
      )}
    </Results>
  );
}

function ByMeaning({ text }: { text: string }): ReactNode {
  return (
    <Results pages={usePages("similar", { text, limit: 20 })} nothing="No commit is close">
      {(commits) => (
        <ul className="rows card">
          {commits.map((commit) => (
            <CommitRow key={commit.sha} commit={commit} />
          ))}
        </ul>
      )}
    </Results>
  );
}
