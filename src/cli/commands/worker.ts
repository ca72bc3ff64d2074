import { worker } from "../../contract/operations/worker.js";
import { defineCommand } from "../command.js";

export const workerCommand = defineCommand({
  name: "worker",
  operation: worker,
  async run(input, session) {
    const { signal, onProgress } = session.supervise();
    const { runWorker } = await import("../../lab/queue/worker.js");
    await runWorker(session.home, input, signal, (message) => onProgress({ stage: "worker", message }));
    return undefined;
  },
});
