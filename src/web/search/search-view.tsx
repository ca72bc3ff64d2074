import type { ChangeEvent, ReactNode } from "react";
import { usePages } from "../api.js";
import { useParameters, useTitle } from "../navigation.js";
import { Results } from "../parts/answers.js";
import { useField } from "../parts/controls.js";
import { CommitRow, HitList } from "../parts/lists.js";
import { finderOf, MatchedLine } from "../parts/matches.js";
import { Empty } from "../parts/states.js";
import { Tabs } from "../parts/tabs.js";
import { SEARCH_FORM } from "./search-box.js";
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
  const pattern = { pattern: text ?? "", path: path?.match(/\S+/g) ?? undefined, ignoreCase: Boolean(fold) };

  return (
    <div className="page">
      <Tabs labels={SEARCH_KINDS} current={kind} urlOf={(other) => searchUrl(other, text, parameters)} />
      {(kind === "code" || kind === "commits") && <Filters ofCommits={kind === "commits"} />}
      {!text && <Empty title="Press / to search">{HINTS[kind]}</Empty>}
      {text && kind === "meaning" && <ByMeaning text={text} />}
      {text && kind === "commits" && <Commits {...pattern} />}
      {text && kind !== "meaning" && kind !== "commits" && <Code {...pattern} />}
    </div>
  );
}

function Filters({ ofCommits }: { ofCommits: boolean }): ReactNode {
  const { path, fold, part } = useParameters();
  const apply = ({ currentTarget }: ChangeEvent<HTMLInputElement | HTMLSelectElement>): void =>
    currentTarget.form?.requestSubmit();
  return (
    <div className="controls">
      <input
        form={SEARCH_FORM}
        name="path"
        {...useField(path)}
        placeholder="Only in paths, such as: fs net/**/*.c !drivers"
        aria-label="Paths"
        className="grow"
      />
      {ofCommits && (
        <select form={SEARCH_FORM} name="part" aria-label="Part of a commit" value={part ?? ""} onChange={apply}>
          <option value="">Messages and diffs</option>
          <option value="message">Only messages</option>
          <option value="diff">Only diffs</option>
        </select>
      )}
      <label>
        <input form={SEARCH_FORM} name="fold" value="1" type="checkbox" checked={Boolean(fold)} onChange={apply} />
        Ignore case
      </label>
    </div>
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
      {(hits) => <HitList hits={hits} find={finderOf(pattern.pattern, pattern.ignoreCase)} />}
    </Results>
  );
}

function Commits(pattern: Pattern): ReactNode {
  const parameters = useParameters();
  const part = (["message", "diff"] as const).find((known) => known === parameters.part);
  const find = finderOf(pattern.pattern, pattern.ignoreCase);
  return (
    <Results pages={usePages("commits", { ...pattern, in: part })} nothing="No commit matches">
      {(commits) => (
        <ul className="rows card">
          {commits.map((commit) => (
            <CommitRow
              key={commit.sha}
              commit={commit}
              focus={commit.matches.find(({ path }) => path)?.path ?? undefined}
              find={part === "diff" ? undefined : find}
            >
              {commit.matches
                .filter(({ text }) => text !== commit.subject)
                .map(({ path, text }, index) => (
                  <div key={index} className="match" data-sign={path && text[0]}>
                    <span className="faint">{path ?? "message"}</span>{" "}
                    <code>
                      {path && `${text[0]} `}
                      <MatchedLine text={path ? text.slice(1) : text} find={find} />
                    </code>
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
