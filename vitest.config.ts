import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Worker threads and the command line run from dist/.
    globalSetup: "test/support/build.ts",
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/system/**"],
          env: { HF_HUB_OFFLINE: "1" },
          // The default keeps one core idle, which is half of a small machine.
          maxWorkers: "100%",
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
      {
        test: {
          name: "system",
          include: ["test/system/**/*.test.ts"],
          fileParallelism: false,
          testTimeout: 1_200_000,
          hookTimeout: 1_200_000,
        },
      },
    ],
  },
});
