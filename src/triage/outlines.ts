import type { Reference } from "../contract/source-facts.js";
import type { RevisionCode } from "../data/index/code/reader.js";
import { isSameScope, splitScopes } from "../parse/source/scoped-names.js";

/** A function of the tree, with what it does. There is one object for each, so it can key a map. */
export interface Routine {
  name: string;
  /** Its class or namespace. */
  parent?: string | undefined;
  path: string;
  startLine: number;
  endLine: number;
  isStatic: boolean;
  /** Its place among its file's functions. */
  position: number;
  references: Reference[];
  /** The functions that it calls or takes the address of. */
  calls: Set<string>;
  /** The members that it writes, as `.name`. `members` also has those that it reads. */
  writes: Set<string>;
  members: Set<string>;
  /** The structs whose members it uses. */
  types: Set<string>;
}

/** At most this many files are listed for one function name. Further definitions would be much alike. */
const MOST_NAMESAKES = 40;

/** The functions of a revision, read file by file as one triage needs them. */
export class Outlines {
  readonly code: RevisionCode;
  readonly #routines = new Map<string, Routine[]>();
  readonly #stored = new Map<string, Reference[]>();
  readonly #texts = new Map<string, string[]>();
  readonly #named = new Map<string, Map<string, Routine[]>>();
  readonly #homes = new Map<string, string[]>();
  readonly #spreads = new Map<string, number>();

  constructor(code: RevisionCode) {
    this.code = code;
  }

  routinesIn(path: string): Routine[] {
    return remembered(this.#routines, path, () => this.#read(path));
  }

  /**
   * A file's function by name. Of variants under `#if`, it is the one containing `line`, or else the longest, since the
   * others are stubs.
   */
  routine(path: string, scopedName: string, line?: number): Routine | undefined {
    const { name, parent } = splitScopes(scopedName);
    const named = remembered(this.#named, path, () => {
      const groups = new Map<string, Routine[]>();
      for (const routine of this.routinesIn(path)) remembered(groups, routine.name, () => []).push(routine);
      return groups;
    });
    const variants = (named.get(name) ?? []).filter((routine) => !parent || isSameScope(routine.parent, parent));
    const holding = variants.find((routine) => line !== undefined && holds(routine, line));
    return holding ?? variants.sort((one, other) => lengthOf(other) - lengthOf(one))[0];
  }

  routineAt(path: string, line: number): Routine | undefined {
    return this.routinesIn(path).find((routine) => holds(routine, line));
  }

  /** Where a file puts a function into a member, an array or an argument. */
  storedIn(path: string): Reference[] {
    this.routinesIn(path);
    return this.#stored.get(path) ?? [];
  }

  /** The files that define a function of this name. */
  homesOf(scopedName: string): string[] {
    return remembered(this.#homes, scopedName, () => {
      const { name, parent: scope } = splitScopes(scopedName);
      const paths = new Set<string>();
      for (const { kind, parent, path } of this.code.definitions(name)) {
        if (scope && !isSameScope(parent, scope)) continue;
        if (kind === "function" && paths.add(path).size >= MOST_NAMESAKES) break;
      }
      return [...paths];
    });
  }

  /** About how many places use a function or member. */
  spreadOf(name: string): number {
    return remembered(this.#spreads, name, () => this.code.referenceSpread(name));
  }

  /** A function's source, from its first line. */
  linesOf({ path, startLine, endLine }: Routine): string[] {
    return this.linesIn(path).slice(startLine - 1, endLine);
  }

  linesIn(path: string): string[] {
    return remembered(this.#texts, path, () => {
      const file = this.code.file(path);
      return file ? this.code.lines(file) : [];
    });
  }

  #read(path: string): Routine[] {
    const file = this.code.file(path);
    if (!file) return [];
    const routines = this.code
      .definitionsIn(file)
      .filter(({ kind }) => kind === "function")
      .map(({ name, parent, startLine, endLine, linkage }, position): Routine => {
        const uses = {
          references: [],
          calls: new Set<string>(),
          writes: new Set<string>(),
          members: new Set<string>(),
          types: new Set<string>(),
        };
        return { name, parent, path, startLine, endLine, isStatic: linkage === "static", position, ...uses };
      });
    const references = routines.length > 0 ? this.code.referencesIn(file) : [];
    this.#stored.set(
      path,
      references.filter(({ kind }) => kind === "stored"),
    );
    let at = 0;
    for (const reference of references) {
      while ((routines[at]?.endLine ?? reference.line) < reference.line) at++;
      const routine = routines[at];
      if (!routine || !holds(routine, reference.line)) continue;
      const { kind, name, owner } = reference;
      routine.references.push(reference);
      if (kind === "call" || kind === "stored") routine.calls.add(name);
      if (kind === "write") routine.writes.add(name);
      if (kind === "write" || kind === "read" || kind === "address") routine.members.add(name);
      if (owner && !owner.includes(".")) routine.types.add(owner);
    }
    return routines;
  }
}

export const holds = ({ startLine, endLine }: Routine, line: number): boolean => line >= startLine && line <= endLine;
export const lengthOf = ({ startLine, endLine }: Routine): number => endLine - startLine + 1;
export const lineNumbersOf = (routine: Routine): number[] =>
  Array.from({ length: lengthOf(routine) }, (_, at) => routine.startLine + at);

export const wordsOf = (name: string): string[] => name.toLowerCase().match(/[a-z\d]+/g) ?? [];

export function remembered<Key, Value>(known: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!known.has(key)) known.set(key, make());
  return known.get(key) as Value;
}

/** How many leading folders two paths share, and one more if they are the same file. */
export function nearness(one: string, other: string): number {
  const [left, right] = [one.split("/"), other.split("/")];
  const differing = left.findIndex((part, index) => part !== right[index]);
  return differing < 0 ? left.length : differing;
}
