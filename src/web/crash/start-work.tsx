import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { client, queryScopeOf, useRepoSettings } from "../api.js";
import { useStored } from "../browser/stored.js";
import { useScope, useUrl } from "../navigation.js";
import { ActionButton } from "../parts/controls.js";
import { Failed } from "../parts/states.js";
import { NONE, useTarget } from "./use-target.js";

/** Starts work on a crash: a fix that runs by itself, or a case for a person or their agent. */
export function StartWork({ report, crash }: { report: string; crash: number }): ReactNode {
  const request = { ...queryScopeOf(useScope()), report, crash };
  const url = useUrl();
  const [, navigate] = useLocation();
  const { settings, error } = useRepoSettings();
  const [target, chooseTarget] = useTarget();
  // A model costs money, so opting out is remembered across all crashes and repositories.
  const [avoidsModel, setAvoidsModel] = useStored<boolean>(localStorage, "faultline-no-model");
  const model = (!avoidsModel && settings?.model) || NONE;

  async function startFix(): Promise<void> {
    navigate(url(`/jobs/${(await client.jobs.start("fix", { ...request, target, model })).id}`));
  }
  async function openCase(): Promise<void> {
    navigate(url(`/cases/${(await client.cases("case-open", { ...request, target })).case}`));
  }

  return (
    <div className="controls push">
      <select aria-label="Candidates" value={model} onChange={(event) => setAvoidsModel(event.target.value === NONE)}>
        {settings?.model && <option value={settings.model}>With {settings.model}</option>}
        <option value={NONE}>From history, with no model</option>
      </select>
      <select aria-label="Validation target" value={target} onChange={(event) => chooseTarget(event.target.value)}>
        {settings?.targets.map(({ name }) => (
          <option key={name} value={name}>
            Validate on {name}
          </option>
        ))}
        <option value={NONE}>Do not validate</option>
      </select>
      <ActionButton work={startFix} className="primary" disabled={!settings}>
        Start a fix
      </ActionButton>
      <ActionButton work={openCase} disabled={!settings} title="Work on it yourself, or hand it to your agent">
        Open a case
      </ActionButton>
      {error && <Failed error={error} />}
    </div>
  );
}
