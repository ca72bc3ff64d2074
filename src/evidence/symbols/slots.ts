import type { Reference, ReferenceKind } from "../../contract/source-facts.js";
import type { Located } from "../../data/index/code/reader.js";
import { referenceKey } from "../../data/index/fact-codec.js";
import { CALLBACK_SLOTS } from "../../parse/source/c/calling-conventions.js";
import type { Snapshot } from "../snapshot.js";
import { definitionsOf } from "./definitions.js";
import { memoize } from "./memo.js";
import { rankDefinitions, remoteness, visibilityOf } from "./ranking.js";
import { mayBeSame, membersOf, type RecordType, resolveOwner } from "./types.js";
import { callsArgument, callsOfNamedMember } from "./wrappers.js";

/** A place that can hold a function pointer (see `REFERENCE_KINDS`), as seen from the file `path`. */
export interface Slot {
  name: string;
  type: RecordType | undefined;
  path: string;
}

/** Callbacks that the kernel copies out of their struct member before calling them, each with the slot it copies to. */
const COPIED_TO: readonly [member: string, copy: string][] = [
  ["work_struct.func", "worker.current_func"],
  ["timer_list.function", "call_timer_fn#1"],
];

const MAX_HANDOVERS = 4;

/**
 * The struct member in which Linux stores the callback passed as a parameter such as `INIT_WORK#1`. Undefined if the
 * tree defines that function but has no such member: it is then unrelated, and its own definition is followed.
 */
const keptIn = memoize(1000, (snapshot, parameter) => {
  const kept = CALLBACK_SLOTS.get(parameter);
  if (!kept || definitionsOf(snapshot, parameter.slice(0, parameter.indexOf("#"))).length === 0) return kept;
  const type = resolveOwner(snapshot, kept.owner, "");
  return type && membersOf(snapshot, type).some(({ name }) => `.${name}` === kept.slot) ? kept : undefined;
});

/** The slot that a reference stores to or calls through. A positional initializer (`@2`) is resolved to its member. */
export function slotAt(snapshot: Snapshot, name: string, owner: string | undefined, path: string): Slot {
  const kept = keptIn(snapshot, name);
  if (kept) return slotAt(snapshot, kept.slot, kept.owner, path);
  const type = resolveOwner(snapshot, owner, path);
  const member = name.startsWith("@") && type && membersOf(snapshot, type)[Number(name.slice(1))];
  return { name: member ? `.${member.name}` : name, type, path };
}

/** Parses a slot written as `struct.member` or as a bare name. */
export function slotNamed(snapshot: Snapshot, text: string, path: string): Slot {
  const dot = text.indexOf(".");
  return dot < 0
    ? slotAt(snapshot, text, undefined, path)
    : slotAt(snapshot, text.slice(dot), text.slice(0, dot), path);
}

/** Formats a slot as `file_operations.read`, `?.read` if the struct is unknown, or `kref_put(argument 2)`. */
export function describeSlot({ name, type }: Slot): string {
  if (/^[.@]/.test(name)) return (type?.name ?? "?") + name;
  return name.replace(/#(\d+)$/, (_, position) => `(argument ${Number(position) + 1})`);
}

export type SlotUse = Located<Reference> & { type: RecordType | undefined };

/**
 * The references under a key, with their struct types. A member passed to a macro that calls it counts as called there.
 */
const typedUses = memoize(2000, (snapshot, key): SlotUse[] =>
  [...snapshot.code.references(key)]
    .filter(({ kind, link = "" }) => kind !== "handed" || callsArgument(snapshot, link))
    .map((use) => ({
      ...use,
      kind: use.kind === "handed" ? "indirect-call" : use.kind,
      type: resolveOwner(snapshot, use.owner, use.path),
    })),
);

/** For `CALL_OP(dev, read)`, where the macro calls the member that this argument names, the slot called through. */
export function slotNamedByArgument(
  snapshot: Snapshot,
  { name, link = "", path }: Located<Reference>,
): Slot | undefined {
  const [call] = link.includes("#") ? callsOfNamedMember(snapshot, link) : [];
  return call && { name: `.${name}`, type: resolveOwner(snapshot, call.owner, call.path), path };
}

const callsByMemberName = memoize(2000, (snapshot, member): SlotUse[] =>
  [...snapshot.code.references(member)].flatMap((use) => {
    const slot = use.kind === "stored" ? slotNamedByArgument(snapshot, use) : undefined;
    return slot ? { ...use, type: slot.type } : [];
  }),
);

/** The references of one kind to a slot, except those whose type or scope shows that they mean another of that name. */
function usesOf(snapshot: Snapshot, slot: Slot, kind: ReferenceKind): SlotUse[] {
  const uses = typedUses(snapshot, referenceKey({ name: slot.name, kind })).filter((use) => use.kind === kind);
  if (/^[.@]/.test(slot.name)) {
    const inProgram = uses.filter(({ path }) => remoteness(path, { file: slot.path }) < 3);
    return inProgram.filter(({ type }) => mayBeSame(type, slot.type));
  }
  const namesakes = definitionsOf(snapshot, /^\w*/.exec(slot.name)?.[0] ?? "");
  const [holder] = rankDefinitions(namesakes, { file: slot.path });
  if (!holder) return uses.filter(({ path }) => path === slot.path);
  const isVisible = visibilityOf(holder, namesakes);
  return uses.filter(({ path }) => isVisible(path));
}

/** The calls through a slot: first those whose struct is known. */
export function callsThrough(snapshot: Snapshot, slot: Slot): SlotUse[] {
  // A call through a global pointer looks like a direct call, so it is indexed as one.
  const calls = usesOf(snapshot, slot, /^\w+$/.test(slot.name) ? "call" : "indirect-call");
  const byName = slot.name.startsWith(".") ? callsByMemberName(snapshot, slot.name.slice(1)) : [];
  calls.push(...byName.filter(({ type }) => mayBeSame(type, slot.type)));
  return [...calls.filter(({ type }) => type), ...calls.filter(({ type }) => !type)];
}

/** Yields these slots and every slot that their contents are passed on to, each once. */
export function* slotsReached(snapshot: Snapshot, slots: readonly Slot[]): Generator<Slot> {
  const seen = new Set<string>();
  let current = slots;
  for (let step = 0; step <= MAX_HANDOVERS && current.length > 0; step++) {
    const next: Slot[] = [];
    for (const slot of current) {
      const label = describeSlot(slot);
      if (seen.has(label)) continue;
      seen.add(label);
      yield slot;
      const copies = COPIED_TO.filter(([member]) => member === label);
      next.push(...copies.map(([, copy]) => slotNamed(snapshot, copy, slot.path)));
      if (!slot.name.includes("#")) continue;
      for (const { link = "", owner, path } of usesOf(snapshot, slot, "stored"))
        next.push(slotAt(snapshot, link, owner, path));
    }
    current = next;
  }
}

/** The names put in a slot, directly or by way of a parameter. Not all of them need be functions. */
export function* contentsOf(snapshot: Snapshot, slot: Slot, seen = new Set<string>(), step = 0): Generator<SlotUse> {
  const label = slot.name.startsWith(".") ? describeSlot(slot) : slot.name;
  if (seen.has(label) || step > MAX_HANDOVERS) return;
  seen.add(label);
  const position = slot.type ? membersOf(snapshot, slot.type).findIndex(({ name }) => `.${name}` === slot.name) : -1;
  const byPosition = position < 0 ? [] : usesOf(snapshot, { ...slot, name: `@${position}` }, "holds");
  const byConvention = [...CALLBACK_SLOTS]
    .filter(([parameter, kept]) => `${kept.owner}${kept.slot}` === label && keptIn(snapshot, parameter))
    .flatMap(([parameter]) => typedUses(snapshot, referenceKey({ name: parameter, kind: "holds" })));
  for (const held of [...usesOf(snapshot, slot, "holds"), ...byPosition.filter(({ type }) => type), ...byConvention]) {
    if (!held.link?.includes("#")) yield held;
    else yield* contentsOf(snapshot, { name: held.link, type: undefined, path: held.path }, seen, step + 1);
  }
  for (const [member] of COPIED_TO.filter(([, copy]) => copy === label)) {
    yield* contentsOf(snapshot, slotNamed(snapshot, member, slot.path), seen, step + 1);
  }
}
