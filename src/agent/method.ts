import type { Leads } from "../case/briefing.js";
import { ADDITIONS, type Feature } from "../contract/operations/research.js";
import type { ResearchSettings } from "./run.js";

/** The features that `--paper` and `--without` select. Nothing else reads those options. */
export interface Method {
  leads: Leads;
  /** The reading tools that are not offered. */
  withheld: string[];
  filters: boolean;
  onlyRewrites: boolean;
  endsAtBadEdit: boolean;
  repairs: number;
  reviews: boolean;
  experiments: boolean;
  runsTreeScripts: boolean;
}

export function methodOf({ paper, without, repairs = 0 }: ResearchSettings & { repairs?: number }): Method {
  const has = (feature: Feature): boolean => ![...without, ...(paper ? ADDITIONS : [])].includes(feature);
  return {
    leads: { triage: has("triage"), guidance: has("guidance"), history: has("commit-search") },
    withheld: [
      ...(has("commit-search") ? [] : ["commits", "show", "blame"]),
      ...(has("index-tools") ? [] : ["uses", "blame"]),
    ],
    filters: has("filter"),
    onlyRewrites: !has("more-edits"),
    endsAtBadEdit: !has("edit-feedback"),
    repairs: has("repair") ? repairs : 0,
    reviews: has("review"),
    experiments: has("experiments"),
    runsTreeScripts: has("tree-scripts"),
  };
}
