import type { LinkKind, Mention } from "../../contract/history-facts.js";

const HASH = "(?<hash>[0-9a-f]{7,64})(?![0-9a-z_])";
/** `("subject")` after a hash, as people write it: with other quotes or none, and wrapped once or twice. */
const SUBJECT = String.raw`[\s,:]{0,8}\(["“']?(?<subject>(?:[^\n]{1,200}?\n){0,2}?[^\n]{1,200}?)(?:["”']\)|\)(?=[.,]?[ \t]*$))`;
const form = (before: string, after = ""): RegExp => new RegExp(`${before}${HASH}${after}`, "gim");

/** The first form that matches a hash decides the kind of link. */
const FORMS: readonly [LinkKind, RegExp][] = [
  // The look-behind excludes a stable revert's "This reverts commit A which is commit B upstream", which wraps before
  // the second "commit".
  ["backport-of", form(String.raw`^(?<!which is\s)\s{0,4}commit `, " upstream")],
  ["backport-of", form(String.raw`^\s{0,4}\[ ?(?:upstream|backported from upstream) commit `)],
  ["backport-of", form(String.raw`\((?:cherry[ -]picked|backported) from commit `)],
  ["reverts", form(String.raw`\bthis reverts\s+(?:commit\s+)?`)],
  ["fixes", form(String.raw`^[ \t]*fixes:[ \t]*(?:commit )?`, `(?:${SUBJECT})?`)],
  ["cites", form(String.raw`\b(?:commits?|changeset|patch|by|since)\s{1,4}`, `(?:${SUBJECT})?`)],
  ["cites", form(String.raw`\b`, `(?=\\s{1,4}\\(")${SUBJECT}`)],
  ["cites", form(String.raw`(?<![\w/=])(?=[0-9a-f]{40}\b)`)],
];
const MOST_MENTIONS = 100;

/** The commits that a message names: by `Fixes:`, as reverted, as its upstream, or in prose. */
export function readMentions(subject: string, message: string): Mention[] {
  const mentions: Mention[] = [];
  for (const [kind, pattern] of /[0-9a-f]{7}/i.test(message) ? FORMS : []) {
    for (const { groups } of message.matchAll(pattern)) {
      const hash = groups?.hash?.toLowerCase() ?? "";
      const known = mentions.some((other) => other.hash?.slice(0, 7) === hash.slice(0, 7));
      if (!known && mentions.length < MOST_MENTIONS) mentions.push({ kind, hash, subject: groups?.subject ?? null });
    }
  }

  const reverted = /^Revert "(.+)"$/.exec(subject)?.[1];
  const reverts = mentions.filter(({ kind }) => kind === "reverts");
  if (reverted && reverts.length === 0) mentions.push({ kind: "reverts", hash: null, subject: reverted });
  if (reverted && reverts[0] && reverts.length === 1) reverts[0].subject = reverted;
  return mentions;
}

const UPSTREAM_TRAILER =
  /^[ \t]*[[(]? ?(?:(?:upstream|mainline|master|main|git|original)[ -]commit(?:[ -]id)?|upstream|backport(?:ed)?[ -](?:of|from)(?: commit)?|cherry[ -]picked[ -]from(?: commit)?):? +([0-9a-f]{10,64})\b/gim;

/** The hashes in trailers that distributions and vendors use for a backport, and that the index keeps no link for. */
export function readUpstreamTrailers(message: string): string[] {
  return [...message.matchAll(UPSTREAM_TRAILER)].map(([, hash = ""]) => hash.toLowerCase());
}
