import type { z } from "zod";
import type { RemoteRequest } from "./operation.js";
import { diffCase, editCase, listCases, openCase, showCase } from "./operations/case.js";
import { finishCase } from "./operations/case-finish.js";
import { compileCase, probeCase, refuteCase, reproduceCase, runCase, validateCase } from "./operations/case-lab.js";

/** The operations on cases that answer at once, by the name of their route and tool. */
export const caseRequests = {
  "case-open": openCase,
  "case-list": listCases,
  "case-show": showCase,
  "case-edit": editCase,
  "case-diff": diffCase,
  "case-finish": finishCase,
};
export type CaseRequestName = keyof typeof caseRequests;

/** The operations on cases that need a build. A server runs each as a job. */
export const caseJobs = {
  "case-compile": compileCase,
  "case-run": runCase,
  "case-probe": probeCase,
  "case-reproduce": reproduceCase,
  "case-validate": validateCase,
  "case-refute": refuteCase,
};

export const caseOperations = { ...caseRequests, ...caseJobs };
export type CaseOperationName = keyof typeof caseOperations;
export type CaseRequest<Name extends CaseOperationName> = RemoteRequest<(typeof caseOperations)[Name]>;
export type CaseInput<Name extends CaseOperationName> = z.output<(typeof caseOperations)[Name]["input"]>;
export type CaseOutput<Name extends CaseOperationName> = z.output<(typeof caseOperations)[Name]["output"]>;

export const onlyReads = (name: CaseOperationName): boolean => ["case-list", "case-show", "case-diff"].includes(name);
