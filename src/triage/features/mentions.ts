import type { Crash } from "../../contract/crash.js";
import { wordsOf } from "../outlines.js";
import type { SuspectTable } from "../suspect-table.js";
import { rarities } from "./likeness.js";

const FRAME_LINE = /\+0x|0x[0-9a-f]+ in |(?:at|by) 0x/i;
const ABOUT_THE_MACHINE = /Modules linked|Hardware name|ainted/;

/** The identifiers that a report prints outside its stacks: lockdep's locks, an assertion's operands, a slab cache. */
export function namedIn({ text }: Crash): Set<string> {
  const prose = text
    .split("\n")
    .filter((line) => (!FRAME_LINE.test(line) && !ABOUT_THE_MACHINE.test(line)) || line.includes("}, at:"))
    .join(" ")
    .replace(/\S+\+0x\S+/g, "");
  return new Set(prose.match(/(?<=->|\.)[a-z]\w{2,}|\b[a-z]+_\w+|(?<=struct )\w+/g));
}

/** Notes which candidates use the identifiers that the report names. */
export function noteMentions(crash: Crash, candidates: SuspectTable): void {
  const named = namedIn(crash);
  const words = new Set([...named, crash.task ?? ""].flatMap(wordsOf));
  const routines = [...candidates.keys()];
  const memberRarity = rarities(routines, ({ members }) => members);
  const wordRarity = rarities(routines, ({ name }) => wordsOf(name));

  for (const [routine, featureSet] of candidates) {
    for (const member of [...routine.members].filter((name) => named.has(name.slice(1)))) {
      featureSet.note("usesNamedMember", 2 * memberRarity(member));
      featureSet.explain(["usesNamedMember"], memberRarity(member), `uses ${member}, which the report names`);
    }
    featureSet.note(
      "usesNamedType",
      [...routine.types].some((type) => named.has(type)),
    );
    featureSet.note(
      "callsNamed",
      [...routine.calls].some((callee) => named.has(callee)),
    );
    for (const word of wordsOf(routine.name))
      if (words.has(word)) featureSet.note("hasNamedWord", 2 * wordRarity(word));
    if (named.has(routine.name) && !featureSet.features.onStack) {
      featureSet.note("namedInReport", 1);
      featureSet.explain(["namedInReport"], 1, "is named in the report");
    }
  }
}
