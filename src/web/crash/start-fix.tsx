import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { client, useSettings } from "../api.js";
import { useScope, useUrl } from "../navigation.js";
import { Failed } from "../parts/states.js";

export function StartFix({ report, crash }: { report: string; crash: number }): ReactNode {
  const scope = useScope();
  const url = useUrl();
  const [, navigate] = useLocation();
  const settings = useSettings();
  const repo = settings.data?.repos.find(({ name }) => name === scope.repo);
  const [chosenTarget, chooseTarget] = useState<string>();
  const [model, chooseModel] = useState("");
  const target = chosenTarget ?? repo?.defaultTarget ?? "none";
  const start = useMutation({
    mutationFn: () => client.jobs.start("fix", { ...scope, report, crash, target, model: model || undefined }),
    onSuccess: ({ id }) => navigate(url(`/jobs/${id}`)),
  });
  const error = start.error ?? settings.error;

  return (
    <div className="controls push">
      <select aria-label="Candidates" value={model} onChange={(event) => chooseModel(event.target.value)}>
        {repo?.model && <option value="">With {repo.model}</option>}
        <option value={repo?.model ? "none" : ""}>From history, with no model</option>
      </select>
      <select aria-label="Validation target" value={target} onChange={(event) => chooseTarget(event.target.value)}>
        {repo?.targets.map(({ name }) => (
          <option key={name} value={name}>
            Validate on {name}
          </option>
        ))}
        <option value="none">Do not validate</option>
      </select>
      <button type="button" className="primary" disabled={!repo || start.isPending} onClick={() => start.mutate()}>
        Start a fix
      </button>
      {error && <Failed error={error} />}
    </div>
  );
}
