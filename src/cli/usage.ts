import { Argument, type Command, Option } from "commander";
import { type Field, fieldsOf } from "../contract/fields.js";
import { patchFields, researchFields } from "../contract/operations/research.js";
import { targetFields } from "../contract/operations/validation.js";
import { type CommandDefinition, documentsOf, flagOf } from "./command.js";

const SHORT_FLAGS: Record<string, string> = { ignoreCase: "-i", context: "-C", limit: "-n", output: "-o" };

/** What help calls an option's value, where "n" or "value" would say too little. */
const PLACEHOLDERS: Record<string, string[]> = {
  rev: ["rev", "good", "bad", "suspect"],
  file: ["file", "report", "config", "repro", "vmlinux", "output", "predictions", "patch", "source"],
  path: ["path", "expose", "debug"],
  command: ["build", "run", "test"],
  url: ["queue", "remote", "embeddingUrl"],
  repo: ["repo"],
  id: ["case"],
  "function[:n]": ["failAlloc"],
  "path:line[:ms]": ["waitAt"],
  name: ["target", "symbol", "model", "synthesisModel", "embeddingModel", "allowHost"],
  date: ["since", "until"],
  seconds: ["timeout", "deadline", "lease"],
};

/** A command with more fields than this has its options grouped under headings. */
const SHORT_LIST = 15;
const OPTION_GROUPS: [heading: string, fields: object][] = [
  ["What to build and run:", targetFields],
  ["The model and its limits:", { ...researchFields, ...patchFields }],
];

/** Gives a commander command the arguments, options and help of its operation. */
export function describeCommand(command: Command, definition: CommandDefinition): void {
  const { operation } = definition;
  const fields = fieldsOf(operation.input);
  command.description(withFlags(`${operation.summary}.\n\n${operation.description}`, definition));
  command.addHelpText("after", `\nExample:\n  faultline ${definition.name} ${operation.example}`.trimEnd());

  for (const name of operation.positional) {
    const field = fields.find((candidate) => candidate.name === name) as Field;
    command.addArgument(argumentOf(field, definition));
  }
  const { mainOptions = [] } = definition;
  const main = mainOptions.flatMap((name) => fields.filter((field) => field.name === name));
  // Commander shows the headings in the order in which they are first used.
  for (const field of new Set([...main, ...fields])) {
    if (operation.positional.includes(field.name)) continue;
    const [heading = "Options:"] =
      OPTION_GROUPS.find(([, names]) => fields.length > SHORT_LIST && field.name in names) ?? [];
    command.addOption(optionOf(field, definition).helpGroup(main.includes(field) ? "Start with these:" : heading));
  }
  if (definition.remote) command.option("--server <url>", "Ask this server, with the token in FAULTLINE_TOKEN");
}

/** Rewrites a quoted field name as its `--flag`. Descriptions name fields because HTTP and MCP share them. */
function withFlags(text: string, { operation: { input, positional } }: CommandDefinition): string {
  return text.replace(/`(\w+)`/g, (quoted, name: string) =>
    Object.hasOwn(input.shape, name) && !positional.includes(name) ? `--${flagOf(name)}` : quoted,
  );
}

function helpOf(field: Field, definition: CommandDefinition): string {
  const { name, choices, repeats, defaultValue, type } = field;
  const remarks = [
    documentsOf(definition).includes(name) && "a file, or - for standard input",
    choices?.join(", "),
    repeats && "may repeat",
    defaultValue !== undefined && type !== "boolean" && String(defaultValue) && `default ${defaultValue}`,
  ].filter(Boolean);
  const description = withFlags(field.description, definition);
  return remarks.length > 0 ? `${description} (${remarks.join("; ")})` : description;
}

function argumentOf(field: Field, definition: CommandDefinition): Argument {
  const label = flagOf(field.name) + (field.repeats ? "..." : "");
  return new Argument(field.required ? `<${label}>` : `[${label}]`, helpOf(field, definition));
}

function optionOf(field: Field, definition: CommandDefinition): Option {
  const { name, type, defaultValue } = field;
  const flags = `${SHORT_FLAGS[name] ? `${SHORT_FLAGS[name]}, ` : ""}--${flagOf(name)}`;
  const help = helpOf(field, definition);
  if (defaultValue === true) {
    return new Option(`--no-${flagOf(name)}`, `Do not ${help.charAt(0).toLowerCase()}${help.slice(1)}`);
  }
  if (type === "boolean") return new Option(flags, help);
  const [placeholder = type === "number" ? "n" : "value"] =
    Object.entries(PLACEHOLDERS).find(([, names]) => names.includes(name)) ?? [];
  return new Option(`${flags} <${placeholder}>`, help).argParser((text, earlier: string[] = []) => [...earlier, text]);
}
