import { runs, showRun } from "../../contract/operations/runs.js";
import { defineCommand } from "../command.js";

export const runCommands = [
  defineCommand({
    name: "runs",
    operation: runs,
    remote: true,
    async run(page, { home, server, client }) {
      if (server) return (await client()).runs.list(page);
      return (await import("../../data/runs/read-runs.js")).listRuns(home, page);
    },
  }),
  defineCommand({
    name: "runs show",
    operation: showRun,
    remote: true,
    async run({ id }, { home, server, client }) {
      if (server) return (await client()).runs.get(id);
      return (await import("../../data/runs/read-runs.js")).readRun(home, { id });
    },
  }),
];
