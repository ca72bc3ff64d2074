import type { Reference, ReferenceKind } from "../../contract/source-facts.js";
import type { Located } from "../../data/index/code/reader.js";
import { referenceKey } from "../../data/index/fact-codec.js";
import type { Snapshot } from "../snapshot.js";
import { definitionsOf } from "./definitions.js";
import { memoize } from "./memo.js";
import { rankDefinitions, remoteness, visibilityOf } from "./ranking.js";
import { mayBeSame, membersOf, type RecordType, resolveOwner } from "./types.js";

/** A place that can hold a function (see `REFERENCE_KINDS`), as one file sees it. */
export interface Slot {
  name: string;
  type: RecordType | undefined;
  path: string;
}

/** Callbacks that the kernel copies out of their member before it calls them, and where to. */
const COPIED_TO: readonly [member: string, copy: string][] = [
  ["work_struct.func", "worker.current_func"],
  ["timer_list.function", "call_timer_fn#1"],
];

const MAX_HANDOVERS = 4;

/** The slot of a stored or called-through reference. A member given by position gets its name. */
export function slotAt(snapshot: Snapshot, name: string, owner: string | undefined, path: string): Slot {
  const type = resolveOwner(snapshot, owner, path);
  const member = name.startsWith("@") && type && membersOf(snapshot, type)[Number(name.slice(1))];
  return { name: member ? `.${member.name}` : name, type, path };
}

/** The slot written as `struct.member`, or as its own name. */
export function slotNamed(snapshot: Snapshot, text: string, path: string): Slot {
  const dot = text.indexOf(".");
  return dot < 0
    ? slotAt(snapshot, text, undefined, path)
    : slotAt(snapshot, text.slice(dot), text.slice(0, dot), path);
}

/** As `file_operations.read`, `?.read` where the struct is not known, or `kref_put(argument 2)`. */
export function describeSlot({ name, type }: Slot): string {
  if (/^[.@]/.test(name)) return (type?.name ?? "?") + name;
  return name.replace(/#(\d+)$/, (_, position) => `(argument ${Number(position) + 1})`);
}

export type SlotUse = Located<Reference> & { type: RecordType | undefined };

const typedUses = memoize(2000, (snapshot, key): SlotUse[] =>
  Array.from(snapshot.code.references(key), (use) => ({ ...use, type: resolveOwner(snapshot, use.owner, use.path) })),
);

/** The references of one kind to a slot, without those that the types or scopes give to a namesake. */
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
  // Nothing in a call shows that its callee is a global pointer.
  const calls = usesOf(snapshot, slot, /^\w+$/.test(slot.name) ? "call" : "indirect-call");
  return [...calls.filter(({ type }) => type), ...calls.filter(({ type }) => !type)];
}

/** These slots and those that their contents are handed on to, each once. */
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
  for (const held of [...usesOf(snapshot, slot, "holds"), ...byPosition.filter(({ type }) => type)]) {
    if (!held.link?.includes("#")) yield held;
    else yield* contentsOf(snapshot, slotNamed(snapshot, held.link, held.path), seen, step + 1);
  }
  for (const [member] of COPIED_TO.filter(([, copy]) => copy === label)) {
    yield* contentsOf(snapshot, slotNamed(snapshot, member, slot.path), seen, step + 1);
  }
}
