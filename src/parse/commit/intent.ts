const words = (list: string): RegExp => new RegExp(`\\b(?:${list.trim().split(/\s+/).join("|")})\\b`, "i");
const trailer = (pattern: string): RegExp => new RegExp(`^[ \\t]*(?:${pattern})`, "im");

const HARM = words(String.raw`
  crash\w* panic\w* oops\w* segfault\w* segmentation.fault deadlock\w* hangs? lockups? livelock leak(?:s|ed|ing)?
  (?:over|under)(?:flow|run|read)\w* use.after.free uaf double.free races? corrupt\w* null.(?:pointer|ptr|deref\w*)
  out.of.bounds? oob off.by.one uninitiali[sz]ed data.loss infinite.loop divi\w+.by.zero undefined.behaviou?r`);

/** Signs to look for in a subject, after its subsystem prefix. */
const SUBJECT_SIGNS = {
  fix: words("(?:bug|hot)?fix(?:e[sd]|ing|up)? correct(?:s|ed)? repair resolve work.?around"),
  guard: words(`avoid prevent don'?t do.not never ensure check validate handle verify reject restore properly correctly
    skip ignore protect initiali[sz]e`),
  fault: words(
    String.raw`missing wrong incorrect\w* invalid broken bugs? errors? fail\w* regression stale bad unexpected`,
  ),
  harm: HARM,
  build: words(String.raw`build\w* compil\w+ compat\w* warnings? gcc clang musl`),
  feature: words("adds? support introduce implement allow enable new expose provide extend"),
  cleanup: words(String.raw`refactor\w* rename clean.?ups? simplify move unused convert rework split factor consolidate
    unify replace reorgani[sz]e deprecate style`),
  removal: words("remove drop delete retire"),
  speed: words(String.raw`optimi[sz]\w+ improve\w* speed.?up faster performance reduce`),
  wording: words(String.raw`typos? spelling grammar comments? document\w* clarify`),
  release: /\b(?:prepare for|release|tag|version|bump)\b.*\d+\.\d+/i,
};

/** Signs to look for in a message's body. */
const BODY_SIGNS = {
  stable: trailer(String.raw`cc:.*\bstable\b|(?:backport(?:-to)?|stable|mfc(?: after)?):[ \t]*(?!no\b|never\b)\S`),
  backport:
    /\b(?:should|must|needs? to) be backported\b(?<!(?:\bnot?\b|n't).{0,20}(?:should|must|needs? to) be backported)|\bplease backport\b/i,
  security: /\bCVE-\d{4}-\d+|\bGHSA(?:-\w{4}){3}\b|\bvulnerabilit\w+/,
  reported: trailer(
    String.raw`reported(?:-and-\w+)?-(?:by|at):|bug(?:zilla)?(?: id|link)?:|coverity|addresses:|(?:fixes|resolves):? +(?:#|http)`,
  ),
  trace:
    /\b(?:call trace|backtrace|stack trace|[a-z]+sanitizer|[ku]b?a?san|valgrind|syzbot|assertion)\b|\+0x[\da-f]+\/0x/i,
  bodyFix: words("fix(?:e[sd])?(?!:) bug regression"),
  bodyFault: words(
    String.raw`incorrect\w* wrong\w* fail(?:s|ed|ure|ing)? broken? breaks? mistake\w* accidental\w* causes?`,
  ),
  bodyHarm: HARM,
  harmless:
    /\bno (?:functional|behaviou?ral) change|\b(?:in preparation|prepares? for|(?:next|later|following|future|upcoming) (?:patch|commit))/i,
};

export type Sign = keyof typeof SUBJECT_SIGNS | keyof typeof BODY_SIGNS;

const PREFIX = /^(?:[\w./+,-]+(?: [\w.]+){0,2}: +)+/;
/** Only this much is read from each end of a long message. The rest is usually pasted logs. */
const READ_CHARACTERS = 3000;

/** A subject's subsystem prefix, such as `net/mlx5`; empty if there is none. */
export const prefixOf = (subject: string): string => PREFIX.exec(subject)?.[0].split(":")[0] ?? "";

/** The signs of a commit's purpose that its message shows, each with the words that show it. */
export function readIntent(subject: string, message: string): Map<Sign, string> {
  const whole = message.slice(Math.max(message.indexOf("\n\n"), 0) || message.length);
  const long = whole.length > 2 * READ_CHARACTERS;
  // `Fixes:` tags are removed, since the subject that they quote is another commit's.
  const body = (long ? `${whole.slice(0, READ_CHARACTERS)}\n${whole.slice(-READ_CHARACTERS)}` : whole).replace(
    /^fixes: *[\da-f]{7}.*/gim,
    "",
  );
  const found = new Map<Sign, string>();
  const read = (signs: Record<string, RegExp>, text: string): void => {
    for (const sign in signs) {
      const match = signs[sign]?.exec(text);
      if (match) found.set(sign as Sign, match[0].trim());
    }
  };
  read(SUBJECT_SIGNS, subject.replace(PREFIX, ""));
  read(BODY_SIGNS, body);
  // Cc to stable+noautosel@ is the kernel's way to ask that a commit not be backported.
  if (/stable\+noautosel@/.test(body)) found.delete("stable");
  return found;
}
