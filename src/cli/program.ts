import { Command } from "commander";
import { VERSION } from "../data/version.js";
import { COMMAND_GROUPS } from "./commands/index.js";
import { execute } from "./execute.js";
import { describeCommand } from "./usage.js";

const INTRODUCTION =
  "Indexes a C codebase and its git history, answers questions about both, and takes a crash report to a patch " +
  "that it has built and run.";

const FIRST_STEPS = `
Start with:
  faultline index ~/src/linux --rev v6.1
  faultline triage crash.txt
  faultline COMMAND --help`;

/** The help summaries of the commands that only group subcommands. */
const PURPOSES: Record<string, string> = { eval: "Measure Faultline", case: "Work on a crash step by step" };

/** Builds the command tree. Only the command named in `args` gets its options, as adding all would slow startup. */
export function createProgram(args: string[]): Command {
  const program = new Command("faultline")
    .description(INTRODUCTION)
    .option("--home <dir>", "Where indexes, builds and runs are kept; default FAULTLINE_HOME")
    .option("--json", "Print the result as JSON")
    .version(VERSION, "-V, --version", "Print the version")
    .helpOption("-h, --help", "Print this help")
    .addHelpText("after", FIRST_STEPS)
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: () => {} })
    .exitOverride();

  for (const [heading, definitions] of Object.entries(COMMAND_GROUPS)) {
    program.commandsGroup(`${heading}:`);
    for (const definition of definitions) {
      const words = definition.name.split(" ");
      const command = words.reduce(subcommand, program).summary(definition.operation.summary);
      command.action(() => execute(command, definition));
      if (words.every((word) => args.includes(word))) describeCommand(command, definition);
    }
  }
  for (const parent of program.commands.filter(({ commands }) => commands.length > 0)) {
    const children = parent.commands.map((child) => `${parent.name()} ${child.name()}`).join(", ");
    const purpose = PURPOSES[parent.name()];
    parent.summary(purpose ? `${purpose}: ${children}` : `${parent.summary()} (also ${children})`);
  }
  return program.helpCommand("help [command]", "Show a command's options and an example");
}

function subcommand(parent: Command, name: string): Command {
  return parent.commands.find((command) => command.name() === name) ?? parent.command(name);
}

/** Moves options such as `--repo linux` from before the command's name to after it, where the command reads them. */
export function withNameFirst(args: string[]): string[] {
  let end = 0;
  for (;;) {
    const argument = args[end] ?? "";
    if (/^(--(home|repo|rev|limit|cursor|server)|-n)$/.test(argument)) end += 2;
    else if (/^(--json$|--(home|repo|rev|limit|cursor|server)=|-n\d)/.test(argument)) end += 1;
    else break;
  }
  const separator = args.includes("--") ? args.indexOf("--") : args.length;
  if (end >= separator) return args;
  return [...args.slice(end, separator), ...args.slice(0, end), ...args.slice(separator)];
}
