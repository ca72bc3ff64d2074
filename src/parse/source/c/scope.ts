import type { Definition, Reference, ReferenceKind } from "../../../contract/source-facts.js";
import { MAX_NESTING } from "../nesting.js";
import {
  CALLBACK_SLOTS,
  CALLS_FIRST_ARGUMENT,
  type Slot,
  TAKES_NO_CALLBACK,
  TRANSPARENT,
  WRITERS,
} from "./calling-conventions.js";
import type { MacroLookup } from "./expansion.js";
import type { Phrase, ShapeReader } from "./phrase.js";
import { type Access, NONE, type Path, type Reading } from "./reading.js";

/** What all the readers of one file share, and where its facts gather. */
export interface FileContext {
  read: ShapeReader;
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
}

const CALLBACK_TYPE = /(fn|func|_cb|callback|handler)_t$|_(fn|cb|callback)$/;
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
    this.locals.set(name, { type, position, callable, source: undefined, values: undefined });
  }

  refer(name: string, kind: ReferenceKind, line: number, owner?: string, link?: string): void {
    this.file.references.push({ name, kind, line, from: this.from, owner, link });
  }

  /** Records that `name` is put in a slot, if it can be a function. */
  store(value: string, line: number, target: Slot): void {
    const name = this.asFunction(value);
    if (!name) return;
    const { slot, owner } = CALLBACK_SLOTS.get(target.slot) ?? target;
    this.refer(name, "stored", line, owner, slot);
    this.refer(slot, "holds", line, owner, name);
  }

  /** Records the references in a phrase, whose declarations must have been made already. */
  take(phrase: Phrase, reading: Reading): void {
    for (const access of reading.accesses) this.access(phrase, access);
    for (const { target, value } of reading.assignments) this.assign(phrase, target, value);
    for (const callee of reading.calls) this.call(phrase, callee);
    for (const { name, callee, position } of reading.passed) {
      const passed = phrase.name(name);
      if (!this.asFunction(passed)) continue;
      const receiver = phrase.optionalName(callee.members.at(-1) ?? callee.root);
      if (receiver) this.pass(passed, phrase.line(name), receiver, position);
    }
  }

  pass(name: string, line: number, receiver: string, position: number): void {
    if (!TAKES_NO_CALLBACK.test(receiver)) this.store(name, line, { slot: `${receiver}#${position}` });
  }

  /** The name, if it can be a function's; for a callback that this function was given, its slot. */
  private asFunction(name: string): string | undefined {
    const local = this.locals.get(name);
    if (!local) return NEVER_FUNCTIONS.test(name) ? undefined : name;
    if (local.position === NONE) return undefined;
    const isCallback = local.callable || (local.type !== undefined && CALLBACK_TYPE.test(local.type));
    return isCallback ? `${this.from}#${local.position}` : undefined;
  }

  private isParameter(name: string): boolean {
    return (this.locals.get(name)?.position ?? NONE) !== NONE;
  }

  private access(phrase: Phrase, { path, written, callee, position }: Access): void {
    const member = path.members[path.members.length - 1] ?? NONE;
    if (member === NONE) return;
    const name = phrase.name(member);
    if (this.isMacro && this.isParameter(name)) return;
    let kind: ReferenceKind = written ? "write" : "read";
    if (callee !== NONE && position < WRITERS.length) {
      const receiver = phrase.name(callee);
      if (WRITERS[position]?.test(receiver)) kind = "write";
      else if (position === 0 && CALLS_FIRST_ARGUMENT.test(receiver)) kind = "indirect-call";
    }
    this.refer(`.${name}`, kind, phrase.line(member), this.typeOf(phrase, path, path.members.length - 1));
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
    if (!this.asFunction(name)) return;
    const line = phrase.line(value.root);
    if (local) {
      local.values ??= [];
      local.values.push({ name, line });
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
    for (const value of local.values?.splice(0) ?? []) this.store(value.name, value.line, { slot: own });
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
    if (member === NONE || (this.isMacro && this.isParameter(phrase.name(member)))) return undefined;
    return { slot: `.${phrase.name(member)}`, owner: this.typeOf(phrase, path, members.length - 1) };
  }

  /** The way to the type of a path's root and its first `count` members: see `Reference.owner`. */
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
