import { type Check, doctor } from "../../contract/operations/doctor.js";
import { defineCommand } from "../command.js";

export const doctorCommand = defineCommand({
  name: "doctor",
  operation: doctor,
  async run(_input, { home, evidence }) {
    const tools = await import("../doctor/tool-checks.js");
    const setup = await import("../doctor/setup-checks.js");
    const features: Record<string, Check[]> = {
      "Indexing and queries": [
        tools.checkTool("git", "git", "broken"),
        setup.checkSqlite(),
        await setup.checkHome(home),
        ...(await setup.checkIndexes(home, await evidence())),
      ],
      "Search by meaning": [setup.checkEmbeddingModel(home)],
      "Settings for fix": await setup.checkConfig(),
      "Validating a program": await tools.checkProgramTools(),
      "Validating a kernel": await tools.checkKernelTools(),
      "Validating a module on an installed kernel": tools.checkInstalledKernels(),
    };
    return {
      results: Object.entries(features).flatMap(([feature, checks]) => checks.map((check) => ({ feature, ...check }))),
    };
  },
  exitCode: ({ results }) => (results.some(({ status }) => status === "broken") ? 3 : 0),
});
