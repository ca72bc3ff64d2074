import type { ReferenceKind } from "../../../contract/source-facts.js";
import { CALLS_FIRST_ARGUMENT, WRITERS } from "./calling-conventions.js";
import type { Phrase } from "./phrase.js";
import { type Access, NONE } from "./reading.js";

/** What an access does to its member. `d->st.hits++` changes `st` as well, and `d->st->hits++` only reads it. */
export function kindOfAccess(phrase: Phrase, { use, next, callee, position }: Access): ReferenceKind {
  if (next) {
    const inner = next.path.members[next.path.members.length - 1] ?? NONE;
    const kind = inner !== NONE && phrase.name(inner - 1) === "." ? kindOfAccess(phrase, next) : "read";
    return kind === "indirect-call" ? "read" : kind;
  }
  if (callee === NONE || position >= WRITERS.length) return use;
  const receiver = phrase.name(callee);
  if (WRITERS[position]?.test(receiver)) return "write";
  return position === 0 && CALLS_FIRST_ARGUMENT.test(receiver) ? "indirect-call" : use;
}
