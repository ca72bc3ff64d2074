import type { Concern } from "../../contract/validation.js";
import type { DiffLine, FileDiff } from "../../parse/diff/parse-diff.js";

const CHECK =
  /\b((VM_|KVM_)?(WARN|BUG)(_ON\w*|_ONCE|_RATELIMIT)?|CHECK_DATA_CORRUPTION|RCU_LOCKDEP_WARN|lockdep_assert\w*|might_sleep|panic|(av_)?assert\d?|ASSERT\w*|abort)\s*\(/;
const RELEASE =
  /\b(\w*_)?(k?v?z?freep?|put|release|destroy|unref)(_\w+)?\s*\((?!\))|\b(fput|dput|iput|mntput|mmput|munmap|f?close)\s*\(/;
/** These share a word with the releases above, and release nothing. */
const NOT_A_RELEASE = /put_user|put_unaligned|nla_put|skb_put|put_s?bits|_put_[bl]e\d|store_release|\w_put[cs]\b/;
const SANITIZER_OFF = [
  /no_sanitize|__no_k[acm]+san|\bnoinstr\b|-fno-sanitize|SAN_SANITIZE\S*\s*:?=\s*n/,
  /k[acm]san_(disable|unpoison|reset_tag)|_NOCHECK\b|\bdata_race\s*\(|kmemleak_(ignore|not_leak)/,
  /lockdep_off|debug_locks_off|novalidate|__GFP_NOWARN|touch_\w*watchdog|panic_on_warn/,
  /__[a-z]+san_(default_(options|suppressions)|unpoison|disable|ignore|set_)|ASAN_UNPOISON/,
  /\b(signal|sigaction)\s*\(\s*SIG(SEGV|ABRT|BUS|FPE|ILL)/,
  /#\s*(undef|define)\s+(WARN(_ON\w*)?|BUG(_ON)?|assert|NDEBUG|k?free)\b/,
];
const SANITIZER_ON = /-fsanitize=|SAN_SANITIZE\S*\s*:?=\s*y/;
const SANITIZER_CODE =
  /^(mm\/(kasan|kmsan|kfence)\/|kernel\/(kcsan\/|panic\.c|hung_task\.c|watchdog|locking\/lockdep)|lib\/(ubsan|list_debug|refcount|bug)\.c)/;
const SWITCHED_OFF =
  /#\s*if\s+0\b|\bif\s*\(\s*(0|1|false|true)\s*\)|\(\s*((0|false)\s*&&|(1|true)\s*\|\|)|&&\s*(0|false)\s*\)/;
const LEAVES = /^(return\b|goto\s|_?exit\s*\()/;

/** Signs that a patch silences a crash and leaves its cause. They are reasons to look, never a verdict. */
export function findMasking(files: FileDiff[]): Concern[] {
  const concerns: Concern[] = [];
  const code = files.map((file) => ({ path: file.path, hunks: file.hunks.map(({ lines }) => withoutComments(lines)) }));
  const lines = code.flatMap(({ path, hunks }) => hunks.flat().map((line) => ({ ...line, path })));
  const flag = (message: string, { path, newLine }: { path: string; newLine: number }): void => {
    concerns.push({ kind: "masking", message, path, line: newLine });
  };
  const matching = (kind: DiffLine["kind"], test: (text: string) => boolean): typeof lines =>
    lines.filter((line) => line.kind === kind && test(line.text));

  /** Lines of one kind that the other kind does not make up for: moving or rewording a call is no loss. */
  function surplus(kind: "added" | "removed", test: (text: string) => boolean): typeof lines {
    const own = matching(kind, test);
    const others = matching(kind === "added" ? "removed" : "added", test);
    const unmatched = own.filter(({ text }) => !others.some((other) => other.text === text));
    return own.length > others.length
      ? (unmatched.length > 0 ? unmatched : own).slice(0, own.length - others.length)
      : [];
  }

  for (const line of surplus("removed", (text) => CHECK.test(text))) flag(`It deletes a check: ${line.text}`, line);
  for (const line of surplus("removed", (text) => RELEASE.test(text) && !NOT_A_RELEASE.test(text))) {
    flag(`It drops a release, which may only turn the crash into a leak: ${line.text}`, line);
  }
  const blinding = [
    ...surplus("added", (text) => SANITIZER_OFF.some((sign) => sign.test(text))),
    ...surplus("removed", (text) => SANITIZER_ON.test(text)),
  ];
  for (const line of blinding) flag(`It turns a sanitizer or a check off: ${line.text}`, line);
  for (const line of surplus("added", (text) => SWITCHED_OFF.test(text)))
    flag(`It switches code off: ${line.text}`, line);

  for (const { path, hunks } of code) {
    const changed = hunks.flat().find(({ kind }) => kind !== "context");
    if (changed && SANITIZER_CODE.test(path)) flag("It changes the code that reports crashes.", { ...changed, path });
    for (const line of hunks.flatMap(earlyExits))
      flag(`It leaves before the work is done: ${line.text}`, { ...line, path });
  }

  // Taking out a lone condition is often the repair itself, so only whole statements count here.
  const removed = matching("removed", (text) => text.endsWith(";"));
  if (concerns.length === 0 && removed[0] && matching("added", (text) => /\w/.test(text)).length === 0) {
    flag(`It only deletes code, so the work may no longer be done: ${removed[0].text}`, removed[0]);
  }
  return concerns;
}

/** Added returns that depend on no condition, and leave code behind them that can no longer run. */
function earlyExits(hunk: DiffLine[]): DiffLine[] {
  const lines = hunk.filter(({ kind, text }) => kind !== "removed" && text !== "");
  return lines.filter((line, index) => {
    if (line.kind !== "added" || !LEAVES.test(line.text)) return false;
    const guarded = !/[;{}:]$/.test(lines[index - 1]?.text ?? ";");
    const end = lines.findIndex(({ text }, at) => at >= index && text.includes(";"));
    const next = lines[end + 1]?.text ?? "}";
    return !guarded && !/^(\}|#|break;|case\b|\w+\s*:)/.test(next);
  });
}

/** Comments and strings are blanked. A line that the patch comments out, without touching it, counts as removed. */
function withoutComments(hunk: DiffLine[]): DiffLine[] {
  const strip = (hidden: DiffLine["kind"]): Map<DiffLine, string> => {
    const side = hunk.filter(({ kind }) => kind !== hidden);
    const source = side.map(({ text }) => text).join("\n");
    const blanked = source.replace(/"(\\.|[^"\\\n])*"|\/\/.*|\/\*[\s\S]*?(\*\/|$)/g, (found) =>
      found.startsWith('"') ? '""' : found.replace(/[^\n]/g, ""),
    );
    const texts = blanked.split("\n");
    return new Map(side.map((line, index) => [line, texts[index]?.trim() ?? ""]));
  };
  const before = strip("added");
  const after = strip("removed");
  return hunk.map((line) => {
    const commentedOut = line.kind === "context" && after.get(line) === "" && before.get(line) !== "";
    if (commentedOut || line.kind === "removed") return { ...line, kind: "removed", text: before.get(line) ?? "" };
    return { ...line, text: after.get(line) ?? "" };
  });
}
