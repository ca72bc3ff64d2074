import { runOnce } from "../../contract/operations/run.js";
import type { Attendance } from "../../contract/validation.js";
import { makeHome } from "../../data/home.js";
import { defineCommand } from "../command.js";
import { printNote } from "../terminal.js";

const END_OF_INPUT = new Uint8Array([4]);

/** Connects this terminal to the guest's shell in raw mode. */
const terminalShell: Attendance["shell"] = {
  show: (text) => void process.stderr.write(text),
  listen(type) {
    printNote("This is the guest's shell, and /repro is the reproducer. Leave with `exit`.");
    if (process.stdin.isTTY) process.stdin.setRawMode(true);
    process.stdin.on("data", type).on("end", () => type(END_OF_INPUT));
  },
};

export const runCommand = defineCommand({
  name: "run",
  operation: runOnce,
  documents: ["patch"],
  async run(input, session) {
    makeHome(session.home);
    const { runTarget } = await import("../../lab/operations.js");
    const attendance: Attendance = {
      shell: input.shell ? terminalShell : undefined,
      onDebuggable: input.gdb
        ? (command) => printNote(`The guest waits for a debugger. Start one with: ${command}`)
        : undefined,
    };
    try {
      const result = await runTarget(
        input,
        { home: session.home, cwd: process.cwd(), ...session.supervise() },
        attendance,
      );
      // The person has already seen the console.
      return input.shell && !session.json ? { ...result, console: "" } : result;
    } finally {
      if (input.shell) process.stdin.destroy();
    }
  },
  exitCode: ({ outcome }) => (outcome === "clean" ? 0 : 1),
});
