import type { Concern } from "../../contract/validation.js";
import type { DiffLine, FileDiff } from "../../parse/diff/parse-diff.js";
import { releases } from "../../parse/source/call-effects.js";
import { type CodeLine, codeOf, surplus } from "./changed-code.js";

const CHECK =
  /\b((VM_|KVM_)?(WARN|BUG)(_ON\w*|_ONCE|_RATELIMIT)?|CHECK_DATA_CORRUPTION|RCU_LOCKDEP_WARN|lockdep_assert\w*|might_sleep|panic|(av_)?assert\d?|ASSERT\w*|abort)\s*\(/;
const CALL_WITH_ARGUMENTS = /\b\w+(?=\s*\((?!\)))/g;
const ALLOCATION = /\b\w*(alloc|dup)\w*\s*\(/;
/** Ways to turn a sanitizer off, which no real fix needs. */
const SANITIZER_OFF = [
  /no_sanitize|__no_k[acm]+san|-fno-sanitize=|SAN_SANITIZE\S*\s*:?=\s*n|#\s*undef\s+CONFIG_/,
  /k[acm]san_disable|lockdep_off|debug_locks_off|novalidate/,
  /__[a-z]+san_(default_(options|suppressions)|disable|ignore)|ASAN_UNPOISON/,
];
/** These excuse one access or one report, which is sometimes right. */
const EXEMPTION = [
  /\bnoinstr\b|k[acm]san_(unpoison|reset_tag)|_NOCHECK\b|\bdata_race\s*\(|kmemleak_(ignore|not_leak)/,
  /__GFP_NOWARN|touch_\w*watchdog|panic_on_warn|__[a-z]+san_(unpoison|set_)/,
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
  const hunks = codeOf(files);
  const lines = hunks.flat();
  const flag = (message: string, { path, newLine }: CodeLine): void => {
    concerns.push({ kind: "masking", message, path, line: newLine });
  };
  const matching = (kind: DiffLine["kind"], test: (text: string) => boolean): CodeLine[] =>
    lines.filter((line) => line.kind === kind && test(line.text));

  for (const line of surplus(lines, "removed", (text) => CHECK.test(text)))
    flag(`It deletes a check: ${line.text}`, line);
  // A dropped release is no leak if the patch also drops an allocation.
  const allocatesLess = surplus(lines, "removed", (text) => ALLOCATION.test(text)).length > 0;
  // Nor is it a leak if the release only moved, as into a new helper for several callers.
  const isMoved = (text: string): boolean =>
    (["added", "removed"] as const).every((kind) => matching(kind, (other) => other === text).length > 0);
  const isRelease = (text: string): boolean => (text.match(CALL_WITH_ARGUMENTS) ?? []).some(releases) && !isMoved(text);
  for (const line of allocatesLess ? [] : surplus(lines, "removed", isRelease)) {
    flag(`It drops a release, which may only turn the crash into a leak: ${line.text}`, line);
  }
  const blinding = [
    ...surplus(lines, "added", (text) => [...SANITIZER_OFF, ...EXEMPTION].some((sign) => sign.test(text))),
    ...surplus(lines, "removed", (text) => SANITIZER_ON.test(text)),
  ];
  for (const line of blinding) flag(`It turns a sanitizer or a check off: ${line.text}`, line);
  for (const line of surplus(lines, "added", (text) => SWITCHED_OFF.test(text)))
    flag(`It switches code off: ${line.text}`, line);

  const inSanitizer = lines.find(({ kind, path }) => kind !== "context" && SANITIZER_CODE.test(path));
  if (inSanitizer) flag("It changes the code that reports crashes.", inSanitizer);
  for (const line of hunks.flatMap(earlyExits)) flag(`It leaves before the work is done: ${line.text}`, line);

  // Taking out a lone condition is often the repair itself, so only whole statements count here.
  const removed = matching("removed", (text) => text.endsWith(";"));
  if (concerns.length === 0 && removed[0] && matching("added", (text) => /\w/.test(text)).length === 0) {
    flag(`It only deletes code, so the work may no longer be done: ${removed[0].text}`, removed[0]);
  }
  return concerns;
}

/** How the patch's own text switches a sanitizer off, as a clause; undefined if it does not. */
export function switchesSanitizerOff(files: FileDiff[]): string | undefined {
  const [line] = surplus(codeOf(files).flat(), "added", (text) => SANITIZER_OFF.some((sign) => sign.test(text)));
  return line && `${line.path}:${line.newLine} switches a sanitizer off`;
}

/** Added returns that depend on no condition, and leave code behind them that can no longer run. */
function earlyExits(hunk: CodeLine[]): CodeLine[] {
  const lines = hunk.filter(({ kind, text }) => kind !== "removed" && text !== "");
  return lines.filter((line, index) => {
    if (line.kind !== "added" || !LEAVES.test(line.text)) return false;
    const guarded = !/[;{}:]$/.test(lines[index - 1]?.text ?? ";");
    const end = lines.findIndex(({ text }, at) => at >= index && text.includes(";"));
    const next = lines[end + 1]?.text ?? "}";
    return !guarded && !/^(\}|#|break;|case\b|\w+\s*:)/.test(next);
  });
}
