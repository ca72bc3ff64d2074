import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { CaseOutput } from "../../contract/cases.js";
import type { JobSummary } from "../../contract/jobs.js";
import type { StepDetail } from "../../contract/operations/case.js";
import type { Triage } from "../../contract/operations/crash.js";
import { answers, client } from "../api.js";

export type ShownCase = CaseOutput<"case-show">;

/** An agent or a command line may work on a case in another process, so it is asked for again and again. */
const WATCHING = { refetchInterval: 1500, staleTime: 0 };
const MOST_JOBS = 10;

export function useCase(id: string): UseQueryResult<ShownCase> {
  return useQuery({
    queryKey: ["case", id],
    queryFn: ({ signal }) => client.cases("case-show", { case: id }, { signal }),
    ...WATCHING,
  });
}

/** The newest first. */
export function useJobsOfCase(id: string): UseQueryResult<JobSummary[]> {
  return useQuery({
    queryKey: ["case", id, "jobs"],
    queryFn: async ({ signal }) => (await client.jobs.list({ case: id, limit: MOST_JOBS }, { signal })).results,
    ...WATCHING,
  });
}

/** Settles once what the page has just done to a case is on the screen. */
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
