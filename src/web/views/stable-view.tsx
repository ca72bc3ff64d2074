import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import type { QueryRequest } from "../../contract/queries.js";
import { usePages } from "../api.js";
import { useChangedUrl, useParameters, useTitle } from "../navigation.js";
import { Results } from "../parts/answers.js";
import { Linked } from "../parts/linked.js";
import { CommitRow } from "../parts/lists.js";

interface Config {
  name: string;
  text: string;
}

export function StableView(): ReactNode {
  const { upstream, path } = useParameters();
  const [, navigate] = useLocation();
  const changed = useChangedUrl();
  // A config is too long for a URL.
  const [config, setConfig] = useState<Config>();
  useTitle("Missing fixes");
  const submit = (form: FormData): void =>
    navigate(changed({ upstream: String(form.get("upstream")).trim(), path: String(form.get("path")).trim() }));

  return (
    <div className="page">
      <h1>What does this revision lack?</h1>
      <p className="faint">
        {upstream
          ? `Every commit of ${upstream} that it has no copy of, the most needed first.`
          : "Commits on any branch that say they fix or revert something in it. Name its upstream to rank all that it lacks."}
      </p>
      <form key={`${upstream} ${path}`} className="controls" action={submit}>
        <input name="upstream" defaultValue={upstream} placeholder="Upstream, such as master" aria-label="Upstream" />
        <input
          name="path"
          defaultValue={path}
          placeholder="Only in paths, such as: fs net/**/*.c !drivers"
          aria-label="Paths"
          className="grow"
        />
        <button type="submit" className="primary">
          List
        </button>
      </form>
      <ConfigPicker config={config} choose={setConfig} />
      <MissingFixes upstream={upstream} path={path?.trim().split(/\s+/)} config={config?.text} />
    </div>
  );
}

function ConfigPicker({ config, choose }: { config: Config | undefined; choose(config?: Config): void }): ReactNode {
  async function read(file: File | undefined): Promise<void> {
    if (file) choose({ name: file.name, text: await file.text() });
  }
  return (
    <p className="controls small">
      {config ? (
        <>
          <span>
            Only what <span className="mono">{config.name}</span> builds
          </span>
          <button type="button" onClick={() => choose()}>
            Remove
          </button>
        </>
      ) : (
        <label>
          Only what a kernel's .config builds <input type="file" onChange={({ target }) => read(target.files?.[0])} />
        </label>
      )}
    </p>
  );
}

function MissingFixes(request: QueryRequest<"missing-fixes">): ReactNode {
  return (
    <Results pages={usePages("missing-fixes", request)} nothing="No missing fixes are known">
      {(commits) => (
        <ul className="rows card">
          {commits.map((commit) => (
            <CommitRow
              key={commit.sha}
              commit={commit}
              tag={<span className="badge push">{commit.branch ?? commit.firstTag ?? "no branch"}</span>}
            >
              <ul className="reasons">
                {commit.reasons.map((reason) => (
                  <li key={reason}>
                    <Linked text={reason} />
                  </li>
                ))}
              </ul>
            </CommitRow>
          ))}
        </ul>
      )}
    </Results>
  );
}
