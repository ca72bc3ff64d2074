/** A version as a text names it. */
export interface NamedVersion {
  /** The version as printed, with any build suffix: 2.2.4-0ubuntu1. */
  printed: string;
  /** What it is the version of, in lower case: the words before it. Empty if they name nothing. */
  subject: string;
  /** Whether the subject is certainly a product's name, as in zfs-2.2.4 or /gcc/12.2.0. */
  isAttached: boolean;
  /** The line number, from 1. */
  line: number;
}

const VERSION = /(?<![\w.])[vV]?(\d{1,4}(?:\.\d{1,4}){1,3})(?!\.?\d)((?:[-+~_.]?[A-Za-z0-9]{1,40}){0,8}\+?)/g;
/** Words that stand between a product and its version. */
const FILLER = /(?:\b(?:versions?|ver|releases?|build|tag|rev|is|os)\b|[^\w+])+$/;
/** Words before a version that name no product. */
const NO_SUBJECT =
  /(?:^|\s)(?:on|in|with|at|to|of|for|and|or|the|a|using|running|runs?|under|against|latest|stable|affects)$/;
/** Words before or after a version which say that it does not have the bug. */
const SOUND_BEFORE =
  /\b(?:(?<!not |n't |longer )work(?:s|ed|ing)?|fine|good|ok|fixed|resolved|(?:up|down)(?:grad|dat)\w+ from|regression from|downgrad\w+ to|back to|before|prior to|(?:not|n't|never|cannot) (?:be )?(?:happen|crash|occur|reproduc|see|affect)\w*)\b/;
const SOUND_AFTER =
  /^\W*(?:(?:is|was|still|all) ){0,2}(?:work(?:s|ed|ing)|fine|good|ok|unaffected|(?:does|did|is|was)(?: not|n't) (?:crash|have|affected|show))\b/;
const CLAUSE_END = /[.;,!?] |\b(?:but|while|whereas|until)\b|\d\.\d\S*/g;
const CLAUSE_WIDTH = 60;
const LONGEST_LINE = 1000;
const PRERELEASE =
  /^[-~_.]?(rc|alpha|beta|pre|dev|devel|unstable|current|stable|next|git|snapshot)[-.]?(\d{0,8})(?![a-z])/i;

/** One spelling for a version in a tag and in a report: 6.2.0-rc3+ and v6.2-rc3 are both 6.2-rc3. */
export function canonicalVersion(printed: string): string | undefined {
  const [, numbers, rest = ""] = /^[vV]?(\d+(?:\.\d+)+)(.*)/.exec(printed) ?? [];
  const [, stage, count] = PRERELEASE.exec(rest) ?? [];
  const short = numbers?.replace(/^(2\.\d\.\d+|\d+\.\d+)\.0$/, "$1");
  // A letter is part of the number, as in OpenSSL's 1.1.1w.
  return (
    short && (stage ? `${short}-${stage.toLowerCase()}${count}` : short + (/^[a-z]\d{0,2}\b/.exec(rest)?.[0] ?? ""))
  );
}

/** The product and the version that a tag names: v6.1, zfs-2.2.4, RELEASE-4.20.0, release/14.1.0, curl-8_5_0. */
export function readTag(tag: string): { product: string; version: string } | undefined {
  const [, product = "", numbers, rest = ""] = /^(\D*?)[-_/]?[vV]?(\d+(?:[._]\d+)+)(.*)$/.exec(tag) ?? [];
  const isRelease = /^[a-z]?\d{0,2}$/.test(rest) || PRERELEASE.exec(rest)?.[0] === rest;
  const version = numbers && isRelease ? canonicalVersion(numbers.replaceAll("_", ".") + rest) : undefined;
  return version ? { product: product.toLowerCase(), version } : undefined;
}

function readLine(text: string, line: number): NamedVersion[] {
  return [...text.matchAll(VERSION)].flatMap(({ 0: printed, index }) => {
    const before = text.slice(Math.max(0, index - CLAUSE_WIDTH), index).toLowerCase();
    const after = text.slice(index + printed.length, index + printed.length + CLAUSE_WIDTH).toLowerCase();
    const clause = before.split(CLAUSE_END).at(-1) ?? "";
    if (SOUND_BEFORE.test(clause) || SOUND_AFTER.test(after)) return [];
    const words = clause.replace(FILLER, "");
    const subject = NO_SUBJECT.test(words)
      ? ""
      : words
          .split(/[\s/]+/)
          .slice(-2)
          .join(" ");
    // Two numbers with no subject are as often a time or a size, so they are ignored.
    const isBare = subject === "" && /^\d+\.\d+(?!\.\d|-rc)/.test(printed) && !/[a-z]{2}:? $/.test(before);
    return isBare ? [] : { printed, subject, isAttached: /\w[-/]$/.test(before), line };
  });
}

/** The versions named on the wanted lines, except those said not to have the bug. Lines count from 1. */
export function findVersions(text: string, isWanted: (line: number) => boolean, lastLine: number): NamedVersion[] {
  const found: NamedVersion[] = [];
  for (let start = 0, line = 1; start < text.length && line <= lastLine; line++) {
    const next = text.indexOf("\n", start) + 1 || text.length;
    if (isWanted(line)) found.push(...readLine(text.slice(start, Math.min(next, start + LONGEST_LINE)), line));
    start = next;
  }
  return found;
}

/** Below 0 if the first is older. A release candidate comes before its release. */
export function compareVersions(one: string, other: string): number {
  const [first = "", second = ""] = [one, other].map((version) => `${version.replace(/^\d+\.\d+(?=-|$)/, "$&.0")}-z`);
  return first.localeCompare(second, "en", { numeric: true });
}
