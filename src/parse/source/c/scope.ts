import type { Definition, Reference, ReferenceKind } from "../../../contract/source-facts.js";
import { MAX_NESTING } from "../nesting.js";
import { kindOfAccess } from "./accesses.js";
import { MAY_BE_TABLE, MAY_BE_WRAPPER, type Slot, TAKES_NO_CALLBACK, TRANSPARENT } from "./calling-conventions.js";
import type { MacroLookup } from "./expansion.js";
import type { Phrase, ShapeReader } from "./phrase.js";
import { type Access, NONE, type Path, type Reading } from "./reading.js";

/** What all the readers of one file share, and where its facts gather. */
export interface FileContext {
  read: ShapeReader;
  /** The file's name says that it is C++. */
  isCpp: boolean;
  macros: MacroLookup;
  definitions: Definition[];
  references: Reference[];
  unparsed: number;
  /** Characters that macro expansion may still produce. */
  expansionBudget: number;
  /** How deep the readers have recursed, into braces and expansions. */
  depth: number;
}

/** Runs `read` one level down, unless that is too deep for real code. */
export function nested(file: FileContext, read: () => void): void {
  if (file.depth >= MAX_NESTING) {
    file.unparsed++;
    return;
  }
  file.depth++;
  read();
  file.depth--;
}

interface Local {
  type: string | undefined;
  position: number;
  callable: boolean;
  /** The member or array that it was loaded from, and the names assigned to it: what a call through it may reach. */
  source: Slot | undefined;
  values: { name: string; line: number }[] | undefined;
  /** How many of `values` a call through it has already recorded. */
  recorded: number;
}

/** A local that is assigned more names than this is data and not a function pointer, so no more are recorded. */
const MAX_VALUES = 200;
const NEVER_FUNCTIONS = /^([^a-z]*|true|false|current|jiffies|errno|stderr|stdout|__func__|[us]\d+|bool|\w+_t)$/;

/** The names visible in one function, macro or initializer, and the references made from it. */
export class Scope {
  readonly file: FileContext;
  readonly from: string;
  readonly isMacro: boolean;
  private readonly locals = new Map<string, Local>();

  constructor(file: FileContext, from: string, isMacro = false) {
    this.file = file;
    this.from = from;
    this.isMacro = isMacro;
  }

  declare(name: string, type: string | undefined, position = NONE, callable = false): void {
    if (this.isMacro && this.isParameter(name)) return;
    this.locals.set(name, { type, position, callable, source: undefined, values: undefined, recorded: 0 });
  }

  refer(name: string, kind: ReferenceKind, line: number, owner?: string, link?: string): void {
    this.file.references.push({ name, kind, line, from: this.from, owner, link });
  }

  /** Records that `value` is stored in a slot (a member, variable or parameter), if it can be a function. */
  store(value: string, line: number, { slot, owner }: Slot): void {
    const name = this.asFunction(value);
    if (name) this.put(name, line, slot, owner);
    for (const held of this.locals.get(value)?.values ?? []) this.put(held.name, line, slot, owner);
  }

  private put(name: string, line: number, slot: string, owner?: string): void {
    this.refer(name, "stored", line, owner, slot);
    this.refer(slot, "holds", line, owner, name);
  }

  /** Records the references in a phrase, whose declarations must have been made already. */
  take(phrase: Phrase, reading: Reading): void {
    for (const access of reading.accesses) this.access(phrase, access);
    for (const { target, value } of reading.assignments) this.assign(phrase, target, value);
    for (const callee of reading.calls) this.call(phrase, callee);
    for (const index of reading.callsOrCasts) {
      const name = phrase.name(index);
      const local = this.locals.get(name);
      if (local && (local.callable || !this.isMacro)) this.callName(name, phrase.line(index));
    }
    for (const { name, callee, position } of reading.passed) {
      const passed = phrase.name(name);
      if (!this.mayHoldFunction(passed)) continue;
      const receiver = phrase.optionalName(callee.members.at(-1) ?? callee.root);
      if (receiver) this.pass(passed, phrase.line(name), receiver, position);
    }
  }

  pass(name: string, line: number, receiver: string, position: number): void {
    if (!TAKES_NO_CALLBACK.test(receiver)) this.store(name, line, { slot: `${receiver}#${position}` });
  }

  /** The name itself if it can be a function's. For a callback parameter of this function, its slot `function#N`. */
  private asFunction(name: string): string | undefined {
    const local = this.locals.get(name);
    if (!local) return NEVER_FUNCTIONS.test(name) ? undefined : name;
    return local.callable && local.position !== NONE ? `${this.from}#${local.position}` : undefined;
  }

  private mayHoldFunction(name: string): boolean {
    const local = this.locals.get(name);
    if (!local) return !NEVER_FUNCTIONS.test(name);
    return local.values !== undefined || (local.callable && local.position !== NONE);
  }

  private isParameter(name: string): boolean {
    return (this.locals.get(name)?.position ?? NONE) !== NONE;
  }

  private access(phrase: Phrase, access: Access): void {
    const { path, callee, position } = access;
    const member = path.members[path.members.length - 1] ?? NONE;
    const target = member === NONE ? undefined : this.slotOf(phrase, path);
    if (!target) return;
    const { slot, owner } = target;
    const [kind, line] = [kindOfAccess(phrase, access), phrase.line(member)];
    if (slot.startsWith(".")) this.refer(slot, kind, line, owner);
    if (kind !== "read" || callee === NONE) return;
    const receiver = phrase.name(callee);
    const holder = path.members[path.members.length - 2] ?? path.root;
    if (MAY_BE_WRAPPER.test(receiver) || (holder !== NONE && MAY_BE_TABLE.test(phrase.name(holder)))) {
      this.refer(slot, "handed", line, owner, `${receiver}#${position}`);
    }
  }

  private assign(phrase: Phrase, target: Path, wrapped: Path): void {
    const value = this.unwrap(phrase, wrapped);
    const isPlainTarget = target.members.length === 0 && target.root !== NONE;
    const local = isPlainTarget ? this.locals.get(phrase.name(target.root)) : undefined;
    if (value.members.length > 0 || value.indexed) {
      if (local) local.source = this.slotOf(phrase, value);
      return;
    }
    if (value.rootKind !== "name" || value.root === NONE) return;
    const name = phrase.name(value.root);
    if (!this.mayHoldFunction(name)) return;
    const line = phrase.line(value.root);
    if (local) {
      const held = this.asFunction(name);
      local.values ??= [];
      if (held && local.values.length < MAX_VALUES) local.values.push({ name: held, line });
      return;
    }
    const slot = this.slotOf(phrase, target);
    if (slot) this.store(name, line, slot);
  }

  private call(phrase: Phrase, wrapped: Path): void {
    const callee = this.unwrap(phrase, wrapped);
    const last = callee.members[callee.members.length - 1] ?? callee.root;
    if (last === NONE) return;
    const line = phrase.line(last);
    if (callee.members.length > 0 || callee.indexed) {
      const target = this.slotOf(phrase, callee);
      if (target) this.refer(target.slot, "indirect-call", line, target.owner);
      return;
    }
    if (callee.rootKind === "name") this.callName(phrase.name(last), line);
  }

  callName(name: string, line: number): void {
    const local = this.locals.get(name);
    if (!local) {
      this.refer(name, "call", line);
      return;
    }
    const own = local.position === NONE ? `${this.from}:${name}` : `${this.from}#${local.position}`;
    if (local.source) this.refer(local.source.slot, "indirect-call", line, local.source.owner);
    if (!local.source || local.values || local.position !== NONE) this.refer(own, "indirect-call", line);
    for (const value of local.values?.slice(local.recorded) ?? []) this.put(value.name, value.line, own);
    local.recorded = local.values?.length ?? 0;
  }

  private unwrap(phrase: Phrase, path: Path): Path {
    const { root, rootKind, members, operand } = path;
    const isCall = rootKind === "call" && members.length === 0 && root !== NONE;
    return isCall && operand && TRANSPARENT.test(phrase.name(root)) ? operand : path;
  }

  private slotOf(phrase: Phrase, path: Path): Slot | undefined {
    const { root, rootKind, members, indexed } = path;
    const member = members[members.length - 1];
    if (member === undefined) {
      return root === NONE || rootKind !== "name" ? undefined : { slot: phrase.name(root) + (indexed ? "[]" : "") };
    }
    if (member === NONE) return undefined;
    const name = phrase.name(member);
    const slot =
      this.isMacro && this.isParameter(name) ? `${this.from}#${this.locals.get(name)?.position}.` : `.${name}`;
    return { slot, owner: this.typeOf(phrase, path, members.length - 1) };
  }

  /** The type reached by a path's root and its first `count` members, in the notation of `Reference.owner`. */
  private typeOf(phrase: Phrase, { root, rootKind, members, operand }: Path, count: number): string | undefined {
    if (root === NONE) return undefined;
    const name = phrase.name(root);
    let type: string | undefined = name;
    if (rootKind === "call" && operand && TRANSPARENT.test(name)) {
      type = this.typeOf(phrase, operand, operand.members.length);
    } else if (rootKind !== "cast") {
      const local = this.locals.get(name);
      type = local ? local.type : `@${name}`;
    }
    for (let index = 0; index < count && type !== undefined; index++) {
      const member = members[index] ?? NONE;
      type = member === NONE ? undefined : `${type}.${phrase.name(member)}`;
    }
    return type;
  }
}
