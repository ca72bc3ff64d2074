import type { CommandDefinition } from "../command.js";
import { cacheCommands } from "./cache.js";
import { caseCommands } from "./cases.js";
import { doctorCommand } from "./doctor.js";
import { evalFixCommand, evalMineCommand } from "./eval-fix.js";
import { evalTriageCommand } from "./eval-triage.js";
import { jobCommands } from "./jobs.js";
import { kernelConfigCommand } from "./kernel-config.js";
import { queryCommands } from "./queries.js";
import { runCommand } from "./run.js";
import { runCommands } from "./runs.js";
import { mcpCommand, serveCommand } from "./serving.js";
import { verifyCommand } from "./verify.js";
import {
  askCommand,
  backportCommand,
  bisectCommand,
  fixCommand,
  indexCommand,
  refuteCommand,
  removeCommand,
  reproduceCommand,
  validateCommand,
} from "./work.js";
import { workerCommand } from "./worker.js";

/** Every command, under its heading in `--help`. A new query appears by itself; any other command is listed here. */
export const COMMAND_GROUPS: Record<string, CommandDefinition[]> = {
  Indexing: [indexCommand, removeCommand, verifyCommand],

  Queries: queryCommands,

  "Research and validation": [
    fixCommand,
    reproduceCommand,
    refuteCommand,
    askCommand,
    ...runCommands,
    ...caseCommands,
    kernelConfigCommand,
    runCommand,
    validateCommand,
    bisectCommand,
    backportCommand,
    evalMineCommand,
    evalFixCommand,
    evalTriageCommand,
  ],

  Serving: [serveCommand, mcpCommand, ...jobCommands, workerCommand],

  Upkeep: [doctorCommand, ...cacheCommands],
};
