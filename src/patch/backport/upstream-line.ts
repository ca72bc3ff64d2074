import type { Branch } from "./branch.js";

const COMMITS_READ = 500;
const HASH = "\0";
/** A line such as `[ Upstream commit HASH ]` must match this, and have no words besides a hash and `WORDS`. */
const NAMES_UPSTREAM = /upstream|cherry|backport|master|main|origin|^\w+-commit: /i;
const WORDS =
  /\b(\w+-commit|commit|upstream|cherry|picked|pick|back(port(ed)?)?|master|main(line)?|origin(al)?|branch|from|of|in|id|git)\b/gi;

/** How a project's backports name the commit that they copy. */
export interface UpstreamLine {
  /** The line's text, with `HASH` in place of the hash. */
  template: string;
  digits: number | undefined;
  place: "top" | "bottom";
}

/** What `git cherry-pick -x` writes. */
const USUAL: UpstreamLine = { template: `(cherry picked from commit ${HASH})`, digits: undefined, place: "bottom" };

function upstreamLineIn(body: string): UpstreamLine | undefined {
  const lines = body.trim().split(/\r?\n/);
  for (const [at, line] of lines.entries()) {
    const [hash] = /\b[0-9a-f]{7,64}\b/.exec(line) ?? [];
    const template = hash ? line.trimEnd().replace(hash, HASH) : "";
    if (!hash || !NAMES_UPSTREAM.test(template) || /\w/.test(template.replace(WORDS, ""))) continue;
    return {
      template,
      digits: hash.length < 40 ? hash.length : undefined,
      place: at === 0 && lines.length > 1 ? "top" : "bottom",
    };
  }
  return undefined;
}

/** The commonest form among the newest commits that the branch has and the upstream commit does not. */
export async function learnUpstreamLine({ store, commit }: Branch, sha: string): Promise<UpstreamLine> {
  const options = ["-z", "--no-merges", "--no-notes", `-${COMMITS_READ}`, "--format=%b"];
  const bodies = (await store.git("log", ...options, commit, `^${sha}`, "--")).split("\0");
  const found = bodies.flatMap((body) => upstreamLineIn(body) ?? []);
  const commonest = (lines: UpstreamLine[], keyOf: (line: UpstreamLine) => unknown): UpstreamLine[] =>
    lines.map((line) => lines.filter((other) => keyOf(other) === keyOf(line))).sort((a, b) => b.length - a.length)[0] ??
    [];
  const alike = commonest(found, ({ template }) => template);
  return commonest(alike, ({ place, digits }) => `${place} ${digits}`)[0] ?? USUAL;
}

/** Adds the upstream line to a commit's body, and our note at the end, where stable branches put such notes. */
export function withUpstreamLine(
  body: string,
  sha: string,
  { template, digits, place }: UpstreamLine,
  note: string,
): string {
  const line = template.replace(HASH, sha.slice(0, digits));
  const text = place === "top" ? `${line}\n\n${body}`.trimEnd() : body;
  const ending = [place === "bottom" && line, note].filter(Boolean).join("\n");
  const endsInTrailer = /(^|\n)([\w-]+: .*|Closes #\d+)$/.test(body);
  return [text, ending].filter(Boolean).join(endsInTrailer ? "\n" : "\n\n");
}
