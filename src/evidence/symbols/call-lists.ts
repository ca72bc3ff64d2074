import { DETAILS_NOTE } from "../../contract/call-details.js";
import { CallerError } from "../../contract/errors.js";
import type { CallSite } from "../../contract/operations/symbols.js";
import { describeUnreadFiles } from "../../data/index/gaps.js";
import type { Handler } from "../context.js";
import { pageOf } from "../paging.js";
import type { Snapshot } from "../snapshot.js";
import { type Call, callablesNamed, calleesOf, callersOf, callsThroughSlots } from "./calls.js";
import { cleanPath, type Found, findSymbols, linesOf } from "./definitions.js";
import { requireDefinition } from "./made-definitions.js";
import { readName } from "./names.js";
import { suggestNames } from "./near-misses.js";
import { isFileLocal } from "./ranking.js";
import { describeSlot, slotNamed } from "./slots.js";

const NOTED_STORES = 5;
/** Calls this close in one file have their lines read together. */
const NEAR_LINES = 300;

/** Adds each call's line of source. `side` says which end of the call gives the site its name. */
export function callSites(snapshot: Snapshot, calls: readonly Call[], side: "caller" | "callee"): CallSite[] {
  let read = { path: "", first: 0, lines: [] as string[] };
  return calls.map((call, index) => {
    const { path, line, via } = call;
    if (read.path !== path || read.lines[line - read.first] === undefined) {
      const near = calls.slice(index, index + 50).filter((next) => next.path === path && next.line < line + NEAR_LINES);
      read = { path, first: line, lines: linesOf(snapshot, path, line, Math.max(...near.map((next) => next.line))) };
    }
    return {
      name: call[side],
      path,
      line,
      text: read.lines[line - read.first] ?? "",
      indirect: via !== undefined,
      via,
    };
  });
}

function describeUntyped(calls: readonly Call[]): string[] {
  if (!calls.some(({ via }) => via?.startsWith("?"))) return [];
  return ["Calls through `?.member` match by the member's name alone: the types do not show the struct."];
}

export const callers: Handler<"callers"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const notes = describeUnreadFiles(snapshot.revision);
  const asked = readName(input.name);
  const defined = findSymbols(snapshot, input.name, input).filter(({ kind }) => kind !== "config");
  const name = defined[0]?.kind === "tracepoint" ? `trace_${defined[0].name}` : (defined[0]?.name ?? asked.name);
  const stores: string[] = [];

  let calls: Iterable<Call>;
  const isScoped = input.name.includes("::");
  if (asked.parent && !isScoped && defined.length === 0) {
    const slot = slotNamed(snapshot, `${asked.parent}.${asked.name}`, input.file ?? "");
    calls = callsThroughSlots(snapshot, input.name, input.direct ? [] : [slot]);
  } else {
    const target = input.file === undefined || defined.length === 0 ? name : definedIn(defined, input.name, input.file);
    calls = callersOf(snapshot, target, {
      direct: input.direct,
      scope: asked.parent,
      onStored: ({ path, line }, slot) => stores.push(`${describeSlot(slot)} (${path}:${line})`),
    });
    const namesakes = callablesNamed(snapshot, name);
    const files = new Set(namesakes.map(({ path }) => path));
    if (input.file === undefined && files.size > 1 && namesakes.some(isFileLocal)) {
      notes.push(`${files.size} files define ${name}, and the callers of all are listed. Pass \`file\` to choose one.`);
    }
    if (namesakes.length > 1 && namesakes.some(({ parent }) => parent)) {
      notes.push(`A call on an object is matched by its name alone, so it may be of another ${name}.`);
    }
    if (defined.length === 0) {
      notes.push(`No definition of ${input.name} was found in this revision.`, ...suggestNames(snapshot, name));
    }
  }

  const page = pageOf(calls, input);
  if (stores.length > 0) {
    const more = stores.length > NOTED_STORES ? `, and ${stores.length - NOTED_STORES} more` : "";
    notes.push(`Stored in or passed as ${stores.slice(0, NOTED_STORES).join(", ")}${more}.`);
  }
  notes.push(...describeUntyped(page.results));
  const results = callSites(snapshot, page.results, "caller");
  if (input.details) {
    const { detailsOf } = await import("./call-details.js");
    for (const [at, call] of page.results.entries())
      Object.assign(results[at] ?? {}, { details: detailsOf(snapshot, call) });
    if (results.length > 0) notes.push(DETAILS_NOTE);
  }
  return { ...page, results, ...snapshot.answer(notes) };
};

/** The best definition that is in `file` or visible from it. Throws if there is none. */
function definedIn(defined: readonly Found[], name: string, file: string): Found {
  const best = defined.find((found) => found.path === cleanPath(file) || !isFileLocal(found));
  if (best) return best;
  throw new CallerError(
    "not-found",
    `${file} neither defines nor sees ${name}.`,
    "Find its file with `faultline def`.",
  );
}

export const callees: Handler<"callees"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const isChosen = ({ path, startLine }: Found): boolean => path === input.file && startLine === input.line;
  const definition =
    findSymbols(snapshot, input.name, input).find(isChosen) ?? (await requireDefinition(snapshot, input.name, input));
  const page = pageOf(calleesOf(snapshot, definition, input), input);
  const notes = describeUntyped(page.results);
  const count = callablesNamed(snapshot, definition.name).length;
  if (count > 1) {
    notes.push(`Of ${count} definitions, this is the one at ${definition.path}:${definition.startLine}.`);
  }
  return { ...page, results: callSites(snapshot, page.results, "callee"), ...snapshot.answer(notes) };
};
