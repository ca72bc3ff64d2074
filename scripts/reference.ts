// The text of docs/reference.md. `npx vitest run test/api/reference -u` writes it.
import type { Command, Option } from "commander";
import { z } from "zod";
import { TOOL_LISTS } from "../src/api/mcp/tool-lists.js";
import { openApiDocument } from "../src/api/openapi.js";
import { COMMAND_GROUPS } from "../src/cli/commands/index.js";
import { createProgram } from "../src/cli/program.js";
import { fieldsOf } from "../src/contract/fields.js";

/** An option that this many commands have, with the same meaning, is explained once. */
const SHARED_BY = 3;
const routes = z.object({ paths: z.record(z.string(), z.record(z.string(), z.object({ summary: z.string() }))) });

const code = (text: string): string => `\`${text}\``;
function table(headings: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(headings), `|${"---|".repeat(headings.length)}`, ...rows.map(line)].join("\n");
}

const definitions = Object.values(COMMAND_GROUPS).flat();
const program = createProgram(definitions.flatMap(({ name }) => name.split(" ")));
const commandNamed = (name: string): Command =>
  name.split(" ").reduce((parent, word) => parent.commands.find((child) => child.name() === word) ?? parent, program);
const rowOf = ({ flags, description }: Option): string[] => [code(flags), description];

/** For each flag, the row that most commands have, if enough do. */
function sharedRows(): Map<string, string[]> {
  const options = definitions.flatMap(({ name }) => commandNamed(name).options);
  const usesOf = (option: Option): number => options.filter((other) => `${rowOf(other)}` === `${rowOf(option)}`).length;
  const common = options.filter((option) => usesOf(option) >= SHARED_BY).sort((a, b) => usesOf(a) - usesOf(b));
  return new Map([...program.options, ...common].map((option) => [option.long ?? "", rowOf(option)]));
}
const shared = sharedRows();
const isShared = (option: Option): boolean => `${shared.get(option.long ?? "")}` === `${rowOf(option)}`;

function commandSection({ name, operation }: (typeof definitions)[number]): string[] {
  const { registeredArguments, options } = commandNamed(name);
  const own = [
    ...registeredArguments.map((argument) => [code(argument.name().toUpperCase()), argument.description]),
    ...options.filter((option) => !isShared(option)).map(rowOf),
  ];
  const common = options.filter(isShared).map(({ long = "" }) => code(long));
  return [
    `### ${name}`,
    `${operation.summary}.`,
    `    faultline ${name} ${operation.example}`.trimEnd(),
    ...(own.length > 0 ? [table(["Argument or option", "Meaning"], own)] : []),
    ...(common.length > 0 ? [`[Shared options](#shared-options): ${common.join(", ")}.`] : []),
  ];
}

function routeTable(): string {
  const rows = Object.entries(routes.parse(openApiDocument()).paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { summary }]) => [code(`${method.toUpperCase()} ${path}`), summary]),
  );
  return table(["Route", "Purpose"], rows);
}

function toolTable(list: keyof typeof TOOL_LISTS): string {
  const rows = TOOL_LISTS[list].map(({ name, description, input }) => [
    code(name),
    description.split(/(?<=\.) /)[0] ?? "",
    fieldsOf(input)
      .map((field) => (field.required ? `**${field.name}**` : field.name))
      .join(", "),
  ]);
  return table(["Tool", "Purpose", "Fields, with the required ones in bold"], rows);
}

export const REFERENCE = `${[
  "# Reference",
  "Every command, [route](#http-routes) and [MCP tool](#mcp-tools). `scripts/reference.ts` writes this page from their definitions.\n`faultline COMMAND --help` and the server's `/openapi.json` say more about each.",
  ...Object.entries(COMMAND_GROUPS).flatMap(([heading, group]) => [`## ${heading}`, ...group.flatMap(commandSection)]),
  "## Shared options",
  table(
    ["Option", "Meaning"],
    [...shared].sort().map(([, row]) => row),
  ),
  "## HTTP routes",
  "A route takes the arguments and options of its command, in camelCase. See [the HTTP API](http.md).",
  routeTable(),
  "## MCP tools",
  "The short list, for `--tools case`. See [MCP](mcp.md).",
  toolTable("case"),
  "The full list:",
  toolTable("all"),
].join("\n\n")}\n`;
