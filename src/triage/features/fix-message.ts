import type { Crash, CrashKind } from "../../contract/crash.js";
import { FRAME_HINT } from "../../parse/report/frames.js";
import { quotedReport } from "../../parse/report/quoted-frames.js";
import { wordsOf } from "../outlines.js";
import type { FeatureSet } from "../suspect-table.js";
import { namedIn } from "./mentions.js";
import type { FixFeature } from "./names.js";
import type { Seed } from "./stacks.js";

/** How a fix's message tends to name each kind of crash. */
const KIND_WORDS: [CrashKind[], RegExp][] = [
  [
    ["use-after-free", "double-free", "invalid-free", "refcount"],
    /after[- ]free|\buaf\b|double[- ]?free|(?:invalid|bad) (?:free|read|write)|dangling|ref ?count|stale|freed/i,
  ],
  [["list-corruption", "memory-corruption"], /corrupt|list_del|list_add/i],
  [
    ["out-of-bounds", "stack-overflow"],
    /bounds|overflow|over-?run|over-?read|\boob\b|off[- ]by|invalid (?:read|write)/i,
  ],
  [["null-deref", "page-fault", "general-protection", "segv"], /\bnull\b|deref|oops|crash|seg\w* ?fault|segv|panic/i],
  [["uninit-value"], /initiali[sz]|uninit/i],
  [["ubsan"], /undefined|\bub\b|ubsan|align|shift|overflow/i],
  [["divide-error"], /divi[ds]|zero/i],
  [["data-race"], /\brac[ey]/i],
  [["deadlock"], /dead ?lock|lockdep|recursi|locking|lock (?:order|inversion|class)|circular/i],
  [["hung-task", "soft-lockup", "hard-lockup", "rcu-stall"], /dead ?lock|lock ?up|\bh[au]ng|stall|\bloop|stuck/i],
  [["sleep-in-atomic"], /atomic|sleep|preempt/i],
  [["memory-leak"], /leak/i],
  [["warning"], /warn|badness/i],
  [["bug", "panic"], /\bbug|oops|crash|panic/i],
  [["abort"], /assert|abort|crash/i],
];
const CRASH =
  /crash|oops|panic|seg\w* ?fault|segv|\bBUG\b|dead ?lock|\bhang|lockup|after[- ]free|invalid (?:read|write|free)|\brace\b|leak|lockdep/i;
const DETECTOR = /valgrind|sanitizer|\b(?:k?[amt]|ub|l)san\b|lockdep|kmemleak|kmemcheck/i;
const FIX = /\b(?:fix|avoid|prevent|revert|don.t|do not|correct|check|handle|missing|properly|ensure)/i;
const OTHER_WORK =
  /\b(?:add|support|implement|introduce|convert|refactor|rework|clean ?-?up|renam\w+|typo|comment|unused|move|simplify|update|build|compil\w+|sparse)\b/i;
const NAMES = ["namesFrames", "namesTop", "subjectNamesFrame"] as const;
/** Pasted report lines, including those that the parser takes for neither a frame nor a headline. */
const PASTED =
  /\+ ?0x|0x[0-9a-f]+:? |#\d+ |\.[ch]:\d|\[<|\b[0-9a-f]{8,16}\b.*\b[0-9a-f]{8,16}\b|==\d+==|^\W*\[ *\d+\.\d+\]|\}, at:|Modules linked/i;
const TRAILER = /^[\w-]+-by: |^cc: /i;
const LONGEST_MESSAGE = 20_000;

/** Makes the function that notes what a later commit's message says. It reads the author's prose, not quoted traces. */
export function createMessageReader(
  crash: Crash,
  seeds: Seed[],
): (message: string, featureSet: FeatureSet<FixFeature>) => void {
  const kindWords = KIND_WORDS.find(([kinds]) => kinds.includes(crash.kind))?.[1];
  const otherKinds = KIND_WORDS.map(([, words]) => words).filter((words) => kindWords && words !== kindWords);
  const frames = new Set(
    crash.stacks.flatMap((stack) => [...stack.machinery, ...stack.frames]).map((frame) => frame.function),
  );
  const reported = [...namedIn(crash)].filter((name) => name.includes("_") && !frames.has(name));
  // A name that is one ordinary word occurs in prose by chance, so only names with `_` or camel case count.
  const nameable = seeds.filter(({ routine }) => /_|[a-z][A-Z]/.test(routine.name));

  return (message, featureSet) => {
    const [subject = "", ...body] = message.slice(0, LONGEST_MESSAGE).split("\n");
    const printed = new Set(FRAME_HINT.test(message) ? quotedReport(message).split("\n") : []);
    const own = body.filter((line) => !PASTED.test(line) && !TRAILER.test(line) && !printed.has(line));
    const prose = [subject, ...own].join("\n");
    const [words, inSubject] = [new Set(prose.match(/\w+/g)), new Set(subject.match(/\w+/g))];

    const named = nameable.filter(({ routine }) => words.has(routine.name));
    featureSet.note("namesFrames", Math.log1p(named.reduce((sum, { weight }) => sum + Math.sqrt(weight), 0)));
    featureSet.note("namesTop", named[0]?.weight ?? 0);
    featureSet.note(
      "subjectNamesFrame",
      Math.sqrt(named.find(({ routine }) => inSubject.has(routine.name))?.weight ?? 0),
    );
    if (named[0]) featureSet.explain(NAMES, 1, `its message names ${named[0].routine.name}`);
    featureSet.note(
      "namesOtherFunction",
      (subject.match(/\w+(?=\(\))/g) ?? []).some((name) => !frames.has(name)),
    );
    const mentioned = reported.filter((name) => words.has(name));
    featureSet.note("namesNamed", Math.log1p(mentioned.length));
    if (mentioned[0]) featureSet.explain(["namesNamed"], 1, `its message names ${mentioned[0]}, as the report does`);
    const topic = new Set(wordsOf(subject));
    for (const { routine, weight } of seeds) {
      const parts = wordsOf(routine.name);
      featureSet.note(
        "likeSubject",
        (2 * Math.sqrt(weight) * parts.filter((part) => topic.has(part)).length) / (parts.length + 1),
      );
    }

    const told = kindWords?.exec(prose)?.[0] ?? CRASH.exec(prose)?.[0];
    featureSet.note("saysKind", kindWords?.test(prose) ?? false);
    featureSet.note("subjectSaysKind", kindWords?.test(subject) ?? false);
    featureSet.note("saysOtherKind", !kindWords?.test(subject) && otherKinds.some((kind) => kind.test(subject)));
    featureSet.note("saysCrash", CRASH.test(prose));
    featureSet.note("subjectSaysCrash", CRASH.test(subject));
    if (told)
      featureSet.explain(
        ["saysKind", "subjectSaysKind", "saysCrash", "subjectSaysCrash"],
        1,
        `its message says "${told}"`,
      );
    featureSet.note("saysDetector", DETECTOR.test(prose) && DETECTOR.test(crash.text));
    featureSet.note("saysFix", FIX.test(subject));
    featureSet.note("saysOtherWork", OTHER_WORK.test(subject));
    featureSet.note("wasReported", /^(?:reported|tested)[\w-]*-by: |^cc: .*stable/im.test(message));
  };
}
