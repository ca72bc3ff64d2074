import { runs, showRun } from "../../contract/operations/runs.js";
import { defineCommand } from "../command.js";

export const runCommands = [
  defineCommand({
    name: "runs",
    operation: runs,
    run: async (input, { home }) => (await import("../../data/runs/read-runs.js")).listRuns(home, input),
  }),
  defineCommand({
    name: "run",
    operation: showRun,
    run: async (input, { home }) => (await import("../../data/runs/read-runs.js")).readRun(home, input),
  }),
];
