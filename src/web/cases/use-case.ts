import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { CaseOutput } from "../../contract/cases.js";
import type { JobSummary } from "../../contract/jobs.js";
import type { StepDetail } from "../../contract/operations/case.js";
import type { Triage } from "../../contract/operations/crash.js";
import { answers, client } from "../api.js";

export type ShownCase = CaseOutput<"case-show">;

/** A case is polled, since an agent or the command line may change it from another process. */
const WATCHING = { refetchInterval: 1500, staleTime: 0 };
const MOST_JOBS = 10;

export function useCase(id: string): UseQueryResult<ShownCase> {
  return useQuery({
    queryKey: ["case", id],
    queryFn: ({ signal }) => client.cases("case-show", { case: id }, { signal }),
    ...WATCHING,
  });
}

/** A case's latest jobs, newest first. */
export function useJobsOfCase(id: string): UseQueryResult<JobSummary[]> {
  return useQuery({
    queryKey: ["case", id, "jobs"],
    queryFn: async ({ signal }) => (await client.jobs.list({ case: id, limit: MOST_JOBS }, { signal })).results,
    ...WATCHING,
  });
}

/** Refetches the case queries, and resolves once the page has their new data. */
export const refreshCases = (): Promise<void> => answers.invalidateQueries({ queryKey: ["case"] });

export function useSavedTriage(id: string): UseQueryResult<Triage> {
  return useQuery({
    queryKey: ["case-triage", id],
    queryFn: async () => (await client.cases("case-show", { case: id, triage: true })).triage as Triage,
  });
}

export function useStepDetail(id: string, step: number): UseQueryResult<StepDetail> {
  return useQuery({
    queryKey: ["case-step", id, step],
    queryFn: async () => (await client.cases("case-show", { case: id, step })).detail ?? {},
  });
}
