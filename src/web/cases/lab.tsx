import { type ReactNode, useState } from "react";
import { client, useRepoSettings } from "../api.js";
import { NONE, useTarget } from "../crash/use-target.js";
import { ActionButton, Disclosure } from "../parts/controls.js";
import { refreshCases, type ShownCase } from "./use-case.js";

/** Starts a run, a compilation or a validation of a case's edits. */
export function Lab({ shown, isBusy }: { shown: ShownCase; isBusy: boolean }): ReactNode {
  const targets = useRepoSettings().settings?.targets.map(({ name }) => name) ?? [];
  const [preferred, chooseTarget] = useTarget();
  const [source, setSource] = useState("");
  const [probes, setProbes] = useState("");
  // A target can be chosen only if the case has none yet.
  const target = shown.target ? undefined : preferred === NONE ? targets[0] : preferred;
  if (!shown.target && !target) {
    return <p className="faint">Nothing can be built: the server's config file has no target for this repository.</p>;
  }

  const request = { case: shown.case, target };
  const hasEdits = shown.diff !== "";
  const canRun = !isBusy && (shown.target?.hasReproducer !== false || source !== "");

  function run(unedited: boolean): Promise<void> {
    const experiment = { ...request, unedited, source: source || undefined };
    const probe = probes.split("\n").flatMap((line) => line.trim() || []);
    const starting: Promise<unknown> =
      probe.length > 0
        ? client.jobs.start("case-probe", { ...experiment, probe })
        : client.jobs.start("case-run", experiment);
    return starting.then(refreshCases);
  }
  const build = (kind: "case-compile" | "case-validate") => (): Promise<void> =>
    client.jobs.start(kind, request).then(refreshCases);
  const extras = [source && "your test", probes.trim() && "probes"].filter(Boolean).join(" and ");

  return (
    <section aria-label="Lab">
      <div className="controls">
        {target && (
          <select aria-label="Target" value={target} onChange={(event) => chooseTarget(event.target.value)}>
            {targets.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
        <ActionButton work={() => run(false)} disabled={!canRun}>
          {hasEdits ? "Run with the edits" : "Run"}
        </ActionButton>
        {hasEdits && (
          <ActionButton work={() => run(true)} disabled={!canRun}>
            Run without them
          </ActionButton>
        )}
        <ActionButton work={build("case-compile")} disabled={isBusy || !hasEdits}>
          Compile
        </ActionButton>
        <ActionButton work={build("case-validate")} className="primary" disabled={isBusy || !hasEdits}>
          Validate
        </ActionButton>
      </div>
      <Disclosure
        name="experiment"
        summary={extras ? `Runs use ${extras}` : "Run your own test, or print values"}
        startsOpen={shown.target?.hasReproducer === false && shown.target.takesTests}
        className="form"
      >
        {shown.target?.takesTests !== false && (
          <label>
            A test in place of the reproducer: for a kernel, C or a #!/bin/sh script; for a program, its input
            <textarea value={source} onChange={(event) => setSource(event.target.value)} rows={6} spellCheck={false} />
          </label>
        )}
        <label>
          Probes, one on each line
          <textarea
            value={probes}
            onChange={(event) => setProbes(event.target.value)}
            placeholder={"pipe_write print count; pipe->ring_size if pipe->head > 1\ncrash print *pipe"}
            rows={2}
            spellCheck={false}
          />
        </label>
      </Disclosure>
    </section>
  );
}
