import type { ReactNode } from "react";
import { useLocation } from "wouter";
import type { NamedText } from "../../contract/named-logs.js";
import type { QueryRequest } from "../../contract/queries.js";
import { usePages } from "../api.js";
import { useStored } from "../browser/stored.js";
import { useChangedUrl, useParameters, useTitle } from "../navigation.js";
import { Results } from "../parts/answers.js";
import { FileChooser, useField } from "../parts/controls.js";
import { CommitRow, Reasons } from "../parts/lists.js";

export function StableView(): ReactNode {
  const { repo, upstream, path } = useParameters();
  const [, navigate] = useLocation();
  const changed = useChangedUrl();
  // A config is too long for a URL, so the tab keeps it.
  const [config, setConfig] = useStored<NamedText>(sessionStorage, `faultline-config ${repo}`);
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
      <form className="controls" action={submit}>
        <input name="upstream" {...useField(upstream)} placeholder="Upstream, such as master" aria-label="Upstream" />
        <input
          name="path"
          {...useField(path)}
          placeholder="Only in paths, such as: fs net/**/*.c !drivers"
          aria-label="Paths"
          className="grow"
        />
        <button type="submit" className="primary">
          List
        </button>
      </form>
      <ConfigPicker config={config} choose={setConfig} />
      <MissingFixes upstream={upstream} path={path?.match(/\S+/g) ?? undefined} config={config?.text} />
    </div>
  );
}

function ConfigPicker({
  config,
  choose,
}: {
  config: NamedText | undefined;
  choose(config?: NamedText): void;
}): ReactNode {
  return (
    <div className="controls small">
      <FileChooser label="Choose a kernel's .config" take={([file]) => choose(file)} />
      {config && (
        <>
          <span>
            Only what <span className="mono">{config.name}</span> builds
          </span>
          <button type="button" onClick={() => choose()}>
            Remove
          </button>
        </>
      )}
    </div>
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
              <Reasons reasons={commit.reasons} />
            </CommitRow>
          ))}
        </ul>
      )}
    </Results>
  );
}
