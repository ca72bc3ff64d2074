import { z } from "zod";
import { defineOperation } from "../operation.js";
import { machineOptions } from "./validation.js";

export const worker = defineOperation({
  summary: "Take validations from a Redis queue",
  description:
    "Builds and runs what `--queue` sends, one job at a time, until it is stopped. It fetches each revision by git, " +
    "keeps its own cache, and sandboxes every job.",
  example: "--queue redis://builds.example.org:6379",
  positional: [],
  input: z.object({
    queue: z.string().min(1).describe("A redis:// URL"),
    lease: z.number().min(1).max(3600).default(30).describe("Seconds of silence before another worker takes its job"),
    ...machineOptions.shape,
  }),
  output: z.undefined(),
  render: () => "",
});
export type WorkerOptions = z.infer<typeof worker.input>;
