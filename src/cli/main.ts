import { CommanderError } from "commander";
import { CallerError, errorOf, failureOf } from "../contract/errors.js";
import { createProgram, withNameFirst } from "./program.js";
import { printError } from "./terminal.js";

// EPIPE only means that a reader such as `head` has closed the pipe, so exit quietly.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") fail(error);
  process.exit();
});
process.stderr.on("error", () => {});

const args = withNameFirst(process.argv.slice(2));
createProgram(args)
  .parseAsync(args.length > 0 ? args : ["--help"], { from: "user" })
  .catch((error) => {
    if (!(error instanceof CommanderError)) fail(error);
    else if (error.code === "commander.help" && error.exitCode !== 0) process.exitCode = 2;
    else if (error.exitCode !== 0) fail(usageError(error));
  });

function fail(error: unknown): void {
  const failure = errorOf(failureOf(error));
  printError(failure.message);
  if (process.env.FAULTLINE_DEBUG) console.error(error);
  process.exitCode = failure.exitCode;
}

function usageError({ message }: CommanderError): CallerError {
  const [problem = "", suggestion] = message.replace(/^error: /, "").split("\n");
  const sentence = `${problem.charAt(0).toUpperCase()}${problem.slice(1).replace(/\.$/, "")}.`;
  const dashed = /^unknown option '-+[^-\w]/.test(problem) && "Put -- before an argument that starts with a dash.";
  return new CallerError("bad-input", sentence, dashed || suggestion?.slice(1, -1) || "Add --help to see the usage.");
}
