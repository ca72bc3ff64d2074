import { z } from "zod";
import { callDetails, describeCall, detailsField } from "../call-details.js";
import { defineOperation, type Style } from "../operation.js";
import { codeScopeFields, nameField, pagedAnswerFields, pageFields, pathField } from "../scope.js";
import { DEFINITION_KINDS } from "../source-facts.js";
import { pathFilter } from "./search.js";

/** How one of several same-named definitions is chosen. */
export const viewpointFields = {
  file: pathField.optional().describe("The asking file, whose own and nearest definitions come first"),
  arch: z.string().min(1).optional().describe("The architecture to prefer; default: that of `file`, else x86"),
  os: z.string().min(1).optional().describe("The operating system to prefer; default: that of `file`, else linux"),
};

export const definitionSummary = z.object({
  name: z.string(),
  kind: z.enum(DEFINITION_KINDS),
  path: z.string(),
  startLine: z.number(),
  endLine: z.number(),
  linkage: z.enum(["static", "weak"]).optional(),
  parent: z.string().optional().describe("The struct, union, enum, trait, impl, class or namespace that holds it"),
  condition: z.string().optional().describe("The `#if` condition under which it is compiled"),
  madeBy: z.string().optional().describe("The macro that made the name"),
});
export type DefinitionSummary = z.infer<typeof definitionSummary>;

export const definitionWithSource = definitionSummary.extend({
  source: z.string().describe("Lines `startLine` to `endLine`"),
  doc: z.string().optional().describe("The comment directly above it"),
});
export type DefinitionWithSource = z.infer<typeof definitionWithSource>;

export const callSite = z.object({
  name: z.string(),
  path: z.string(),
  line: z.number(),
  text: z.string().describe("The line of the call"),
  indirect: z.boolean().describe("Through a pointer: the call may reach this function, among others"),
  via: z.string().optional().describe("What an indirect call goes through, such as `file_operations.read_iter`"),
  details: callDetails.optional(),
});
export type CallSite = z.infer<typeof callSite>;

const directField = z.boolean().default(false).describe("Leave out indirect calls");

/** The remarks that distinguish a definition from others of the same name. */
export function remarksOn({ linkage, parent, madeBy, condition }: DefinitionSummary): string[] {
  const remarks = [linkage, parent && `in ${parent}`, madeBy && `made by ${madeBy}`, condition && `if ${condition}`];
  return remarks.flatMap((remark) => remark || []);
}

export function renderHeading(definition: DefinitionSummary, style: Style): string {
  const { name, kind, path, startLine, endLine } = definition;
  const extent = endLine > startLine ? [`lines ${startLine}-${endLine}`] : [];
  const remark = [...extent, ...remarksOn(definition)].join(", ");
  return `${style.location(`${path}:${startLine}`)}: ${kind} ${style.strong(name)}${remark && style.faint(` (${remark})`)}`;
}

export function renderDefinition(definition: DefinitionWithSource, style: Style): string {
  const doc = definition.doc ? [style.faint(definition.doc)] : [];
  return [renderHeading(definition, style), ...doc, definition.source].join("\n");
}

export function renderCallSite({ name, path, line, text, indirect, via, details }: CallSite, style: Style): string {
  const mark = indirect ? style.warning(` [indirect: ${via}]`) : "";
  const site = `${style.location(`${path}:${line}`)}: ${style.strong(name)}${mark}  ${style.faint(text.trim())}`;
  return details ? `${site}\n    ${describeCall(details)}` : site;
}

export const def = defineOperation({
  summary: "Show the definitions of a name",
  description:
    "Functions, macros, types, members, globals, assembly entry points, Kconfig symbols, C++ methods and Rust items, with their " +
    "source, best first. Takes a stack frame as printed (`__x64_sys_read+0x1f/0x30`, `f.isra.0`), `struct NAME` " +
    "and `STRUCT.MEMBER`. Every variant under `#if` is listed with its condition.",
  example: "pipe_write --file fs/pipe.c",
  positional: ["name"],
  input: z.object({
    name: nameField.describe("A name or a stack frame"),
    kind: z.enum(DEFINITION_KINDS).optional().describe("Only definitions of this kind"),
    ...viewpointFields,
    ...codeScopeFields,
    ...pageFields(10),
  }),
  output: z.object({
    results: z.array(definitionWithSource),
    suggestions: z.array(z.string()).describe("With no result: defined names that are nearly the same"),
    ...pagedAnswerFields,
  }),
  render: ({ results }, style) =>
    results.map((definition) => renderDefinition(definition, style)).join("\n\n") || "No definition found.",
});

export const callers = defineOperation({
  summary: "List the places that call a function",
  description:
    "Each call with the function or macro that makes it: direct calls in path order, then calls through a member, " +
    "array or callback that holds the function, marked as indirect. `STRUCT.MEMBER` lists the calls through it.",
  example: "pipe_write",
  positional: ["name"],
  input: z.object({
    name: nameField.describe("A function, a macro or `STRUCT.MEMBER`"),
    file: pathField.optional().describe("The file that defines it, where the name is ambiguous"),
    direct: directField,
    details: detailsField,
    ...codeScopeFields,
    ...pageFields(100),
  }),
  output: z.object({ results: z.array(callSite), ...pagedAnswerFields }),
  render: ({ results }, style) => results.map((site) => renderCallSite(site, style)).join("\n") || "No callers found.",
});

export const callees = defineOperation({
  summary: "List what a function calls",
  description:
    "The calls in a function or macro, in line order; `path` and `line` are those of the call. After the direct " +
    "calls come the functions that its calls through pointers may reach, marked as indirect.",
  example: "vfs_write",
  positional: ["name"],
  input: z.object({
    name: nameField.describe("A function or macro"),
    line: z.number().int().min(1).optional().describe("Its first line, where `file` defines the name twice"),
    direct: directField,
    ...viewpointFields,
    ...codeScopeFields,
    ...pageFields(100),
  }),
  output: z.object({ results: z.array(callSite), ...pagedAnswerFields }),
  render: ({ results }, style) => results.map((site) => renderCallSite(site, style)).join("\n") || "No calls found.",
});

export const USES = ["definition", "call", "indirect-call", "stored", "read", "write", "address", "use"] as const;

export const refs = defineOperation({
  summary: "List every use of a name",
  description:
    "Each line of code that uses a name, outside comments and strings, with the definition that it stands in. " +
    "`STRUCT.MEMBER` lists where that member is read, is written or has its address taken, without those that the types give to another struct.",
  example: "pipe_inode_info.ring_size --use write",
  positional: ["name"],
  input: z.object({
    name: nameField.describe("Any name, or `STRUCT.MEMBER`"),
    use: z.enum(USES).optional().describe("Only uses of this kind"),
    path: pathFilter,
    ...codeScopeFields,
    ...pageFields(100),
  }),
  output: z.object({
    results: z.array(
      z.object({
        name: z.string().describe("The definition that the use stands in; empty outside any"),
        path: z.string(),
        line: z.number(),
        text: z.string(),
        use: z.enum(USES),
      }),
    ),
    ...pagedAnswerFields,
  }),
  render({ results }, style) {
    const rows = results.map(
      ({ name, path, line, text, use }) =>
        `${style.location(`${path}:${line}`)}: ${style.strong(name)} [${use}]  ${style.faint(text.trim())}`,
    );
    return rows.join("\n") || "No uses found.";
  },
});

export const callPaths = defineOperation({
  summary: "Find chains of calls from one function to another",
  description: "The shortest chains of calls, direct or indirect. Each step is a function and the line of its call.",
  example: "ksys_write pipe_write",
  positional: ["from", "to"],
  input: z.object({
    from: nameField.describe("The calling function"),
    to: nameField.describe("The function reached"),
    depth: z.number().int().min(1).max(12).default(6).describe("The most calls in a chain"),
    direct: directField,
    details: detailsField,
    arch: viewpointFields.arch.describe("The architecture to prefer; default x86"),
    os: viewpointFields.os.describe("The operating system to prefer; default linux"),
    ...codeScopeFields,
    ...pageFields(5),
  }),
  output: z.object({
    results: z.array(z.object({ steps: z.array(callSite.extend({ calls: z.string() })) })),
    ...pagedAnswerFields,
  }),
  render({ results }, style) {
    const chains = results.map(({ steps }) =>
      [
        style.strong([steps[0]?.name, ...steps.map((step) => step.calls)].join(" -> ")),
        ...steps.map((step) => renderCallSite(step, style).replace(/^/gm, "  ")),
      ].join("\n"),
    );
    return chains.join("\n\n") || "No chain of calls found.";
  },
});
