import type { Reference } from "../../contract/source-facts.js";
import type { Located } from "../../data/index/code/reader.js";
import { isSameScope, ON_OBJECT } from "../../parse/source/scoped-names.js";
import type { Snapshot } from "../snapshot.js";
import { definitionsOf, type Found, fileAt, type Viewpoint } from "./definitions.js";
import { rankDefinitions, visibilityOf } from "./ranking.js";
import {
  callsThrough,
  contentsOf,
  describeSlot,
  type Slot,
  slotAt,
  slotNamedByArgument,
  slotsReached,
} from "./slots.js";
import { callsArgument } from "./wrappers.js";

export interface Call {
  caller: string;
  callee: string;
  /** The file and line of the call. */
  path: string;
  line: number;
  /** The pointer that an indirect call goes through. It starts with `?` if the struct's type is unknown. */
  via?: string | undefined;
  /** For an indirect call found from its caller, the file that stores the callee. */
  storedIn?: string | undefined;
}

export interface CallOptions {
  /** Leave out indirect calls. */
  direct?: boolean | undefined;
  /** For a C++ function looked up by name, the class or namespace that qualified the name. */
  scope?: string | undefined;
  /** Called for each place that stores a pointer to the function, after all direct calls have been yielded. */
  onStored?: ((place: Located<Reference>, slot: Slot) => void) | undefined;
}

/**
 * Lazily yields the calls to a name, or to one definition and not others with its name. Direct calls come first, in
 * path order, then indirect ones.
 */
export function* callersOf(snapshot: Snapshot, target: string | Found, options: CallOptions = {}): Generator<Call> {
  const callee = typeof target === "string" ? target : target.name;
  const isVisible = typeof target === "string" ? undefined : visibilityOf(target, callablesNamed(snapshot, callee));
  const canMean = scopeTest(snapshot, target, options.scope);
  const stores: Located<Reference>[] = [];
  let last: Located<Reference> | undefined;
  for (const reference of snapshot.code.references(callee, isVisible)) {
    const { kind, from, path, line } = reference;
    if (kind === "stored") stores.push(reference);
    if (
      kind !== "call" ||
      (reference.link && !canMean(reference.link)) ||
      (last?.line === line && last.path === path && last.from === from)
    )
      continue;
    last = reference;
    yield { caller: from, callee, path, line };
  }
  if (options.direct || stores.length === 0) return;
  // The extractor records every stored name as a possible function, so stop if this one is defined as something else.
  if (definitionsOf(snapshot, callee).length > 0 && callablesNamed(snapshot, callee).length === 0) return;
  const slots = stores.map((store) => {
    const slot = slotAt(snapshot, store.link ?? "", store.owner, store.path);
    options.onStored?.(store, slot);
    return slot;
  });
  yield* callsThroughSlots(snapshot, callee, slots);
}

/**
 * Returns a test of whether a C++ call, given its `Reference.link`, can reach the target. Object types are not known.
 */
function scopeTest(snapshot: Snapshot, target: string | Found, asked: string | undefined): (link: string) => boolean {
  const parents = (): (string | undefined)[] =>
    typeof target === "string" ? callablesNamed(snapshot, target).map(({ parent }) => parent) : [target.parent];
  const own = (typeof target === "string" ? asked : target.parent)?.split("::").at(-1);
  return (link) => {
    if (link === ON_OBJECT) return parents().length === 0 || parents().some(Boolean);
    // A class without the name may inherit it, so the target is ruled out only if the call's scope defines the name.
    const name = typeof target === "string" ? target : target.name;
    return !own || link === own || !callablesNamed(snapshot, name).some(({ parent }) => isSameScope(parent, link));
  };
}

export function* callsThroughSlots(snapshot: Snapshot, callee: string, slots: readonly Slot[]): Generator<Call> {
  const seen = new Set<string>();
  for (const slot of slotsReached(snapshot, slots)) {
    for (const { from, path, line, type } of callsThrough(snapshot, slot)) {
      if (seen.has(`${path}:${line}`)) continue;
      seen.add(`${path}:${line}`);
      yield { caller: from, callee, path, line, via: describeSlot({ ...slot, type: slot.type && type }) };
    }
  }
}

export function callablesNamed(snapshot: Snapshot, name: string): Found[] {
  return definitionsOf(snapshot, name).filter(({ kind }) => kind === "function" || kind === "macro");
}

/** The functions and macros that a name can mean in a file, best first. */
export function callablesSeenFrom(snapshot: Snapshot, name: string, viewpoint: Viewpoint & { file: string }): Found[] {
  const { file } = viewpoint;
  const namesakes = callablesNamed(snapshot, name);
  const own = namesakes.filter(({ path }) => path === file);
  const ranked = rankDefinitions(own.length > 0 ? own : namesakes, viewpoint);
  return ranked.slice(0, 8).filter((found) => visibilityOf(found, namesakes)(file));
}

/**
 * The calls in a definition: first as written, in line order, with a call through a pointer under the pointer's name;
 * then the functions that those pointers may hold.
 */
export function* calleesOf(snapshot: Snapshot, definition: Found, options: CallOptions = {}): Generator<Call> {
  const { name: caller, path, startLine, endLine, madeBy } = definition;
  const file = fileAt(snapshot, path);
  const within = file ? snapshot.code.referencesIn(file, startLine, endLine) : [];
  // Functions generated by one macro use share its lines, so their references are told apart by caller.
  const own = madeBy ? within.filter(({ from }) => from === caller) : within;
  const pointers: { slot: Slot; line: number }[] = [];
  const seen = new Set<string>();
  for (const reference of own) {
    const { name, kind, line, owner, link = "" } = reference;
    const named = kind === "stored" ? slotNamedByArgument(snapshot, { ...reference, path }) : undefined;
    const isIndirect = kind === "indirect-call" || named || (kind === "handed" && callsArgument(snapshot, link));
    if ((kind !== "call" && !isIndirect) || seen.has(`${name}:${line}`)) continue;
    seen.add(`${name}:${line}`);
    if (kind === "call") yield { caller, callee: name, path, line };
    if (options.direct || (kind === "call" && !isPointer(snapshot, name))) continue;
    const slot = named ?? slotAt(snapshot, name, owner, path);
    pointers.push({ slot, line });
    if (kind !== "call") yield { caller, callee: describeSlot(slot), path, line, via: describeSlot(slot) };
  }
  for (const { slot, line } of pointers) {
    for (const held of contentsOf(snapshot, slot)) {
      const callee = held.link ?? "";
      const key = `${callee}:${held.path}:${describeSlot(slot)}`;
      if (seen.has(key) || callablesNamed(snapshot, callee).length === 0) continue;
      seen.add(key);
      const isTyped = held.type || !held.name.startsWith(".");
      const via = describeSlot(isTyped ? slot : { ...slot, type: undefined });
      yield { caller, callee, path, line, via, storedIn: held.path };
    }
  }
}

function isPointer(snapshot: Snapshot, name: string): boolean {
  const definitions = definitionsOf(snapshot, name);
  return definitions.some(({ kind }) => kind === "variable") && !definitions.some(({ kind }) => kind === "function");
}
