import { jobOperations } from "../../contract/jobs.js";
import { DEFAULT_PORT } from "../../contract/limits.js";
import { cancelJob, followJob as follow, listJobs, showJob } from "../../contract/operations/jobs.js";
import { defineCommand } from "../command.js";
import { exitCodeOf, followJob } from "../follow-job.js";
import { printAnswer } from "../terminal.js";

const remote = { remote: true, defaultServer: `http://127.0.0.1:${DEFAULT_PORT}` };

export const jobCommands = [
  defineCommand({
    name: "jobs",
    operation: listJobs,
    ...remote,
    run: async (page, session) => (await session.client()).jobs.list(page),
  }),
  defineCommand({
    name: "jobs show",
    operation: showJob,
    ...remote,
    run: async ({ id }, session) => (await session.client()).jobs.get(id),
  }),
  defineCommand({
    name: "jobs follow",
    operation: follow,
    ...remote,
    async run({ id }, session) {
      const { kind, result } = await followJob(id, session);
      await session.close();
      printAnswer(jobOperations[kind], result, session.json);
      process.exitCode = exitCodeOf(kind, result);
      return undefined;
    },
  }),
  defineCommand({
    name: "jobs cancel",
    operation: cancelJob,
    ...remote,
    run: async ({ id }, session) => (await session.client()).jobs.cancel(id),
  }),
];
