/** What the extractor learns from one file, alone: no name here is resolved against another file. */

export type Language = "c" | "c++" | "assembly" | "kconfig" | "rust" | "text";

/** The order is part of the stored format: add at the end. */
export const DEFINITION_KINDS = [
  "function",
  "macro",
  "struct",
  "union",
  "enum",
  "enumerator",
  "member",
  "typedef",
  "variable",
  "config",
  "tracepoint",
  "trait",
  "module",
  "constant",
  "class",
] as const;
export type DefinitionKind = (typeof DEFINITION_KINDS)[number];

export interface Definition {
  name: string;
  kind: DefinitionKind;
  /** From 1, both included: the whole definition, without the comment above it. */
  startLine: number;
  endLine: number;
  /** `static` is seen only in its own file and those that include it; `weak` yields to any other definition. */
  linkage?: "static" | "weak" | undefined;
  /** The struct, union, enum, trait or `impl` that holds it. For a C++ function or class, its scopes: `db::Table`. */
  parent?: string | undefined;
  /** The tag or typedef name in its type (for a function, its result), without pointers: `file` for `struct file *`. */
  type?: string | undefined;
  /** The enclosing `#if` conditions, joined by `&&`. Include guards are left out. */
  condition?: string | undefined;
  /** The macro that made the name, such as `SYSCALL_DEFINE3`. */
  madeBy?: string | undefined;
}

/**
 * A *slot* is a place that can hold a function: a member (`.read`), an array (`handlers[]`), a global pointer
 * (`pm_power_off`), a function's local (`run:handler`), or by position from 0 a function's parameter
 * (`kref_put#1`) or a struct's member (`@3`).
 * `CALL_OP#1.` is whichever member a macro's parameter names.
 *
 * | kind | name | link |
 * |---|---|---|
 * | `call` | the function or macro | in C++, `.` for a call on an object, or the scope before `::` |
 * | `indirect-call` | the slot called through | |
 * | `read`, `write`, `address` | the member, as `.len` | |
 * | `stored` | a name that may be a function, or a parameter's slot that is passed on | the slot it is put in |
 * | `holds` | the slot | the name put in it |
 * | `macro-argument` | `(` and a word given to a macro that stands for a declaration | the macro |
 * | `handed` | a member that is a whole argument of what may be a macro that calls it | that parameter's slot |
 *
 * The order is part of the stored format: add at the end.
 */
export const REFERENCE_KINDS = [
  "call",
  "indirect-call",
  "read",
  "write",
  "stored",
  "holds",
  "macro-argument",
  "address",
  "handed",
] as const;
export type ReferenceKind = (typeof REFERENCE_KINDS)[number];

export interface Reference {
  name: string;
  kind: ReferenceKind;
  line: number;
  /** The function, macro or variable in whose definition it stands. */
  from: string;
  /**
   * For a member, the access path to its struct as far as the file shows it: a type, or `@` and a global or function,
   * then the members followed. In `file->f_op->read`, the owner of `.read` is `file.f_op`, and that of `.f_op` is
   * `file`.
   */
  owner?: string | undefined;
  link?: string | undefined;
}

export interface SourceFacts {
  /** In order of `startLine`. */
  definitions: Definition[];
  /** In order of `line`. */
  references: Reference[];
  /** How many top-level constructs could not be read. */
  unparsed: number;
}
