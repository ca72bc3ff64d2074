import type { Crash } from "../contract/crash.js";
import type { Triage } from "../contract/operations/crash.js";
import { CommitLinks } from "../evidence/causes/commit-links.js";
import { parseReport } from "../parse/report/parse-report.js";
import { compareVersions, readTag } from "../parse/report/versions.js";
import { FOCUSED_FILES } from "./like-crashes.js";
import type { Suspects } from "./rank-suspects.js";
import { bugKeys } from "./signature.js";

const READ_MESSAGES = 20;
/** The share of frames that must match. Two different bugs in one function are seldom reached along the same path. */
const LEAST_SHARED = 0.75;
const COMPARED_FRAMES = 8;

const namesOf = ({ stacks }: Crash): string[] => [
  ...new Set(
    stacks
      .filter(({ role }) => role !== "other")
      .flatMap(({ frames }) => frames.slice(0, COMPARED_FRAMES).map((frame) => frame.function)),
  ),
];

/** Whether a commit's message quotes this very crash, and not only one that is like it. */
export function quotesCrash(message: string, crash: Crash): boolean {
  const [keys, names] = [bugKeys(crash), namesOf(crash)];
  return parseReport(message, { strays: true }).some((quoted) => {
    const others = namesOf(quoted);
    const shared = others.filter((name) => names.includes(name)).length;
    const isSamePath =
      shared >= Math.min(2, names.length) && shared >= LEAST_SHARED * Math.min(others.length, names.length);
    return isSamePath && bugKeys(quoted).some((key) => keys.includes(key));
  });
}

/**
 * Fixes that the revision already contains: its commits that quote this crash, change code and were not reverted. The
 * newest come first.
 */
export function findHeldFixes(crash: Crash, { past, survey }: Suspects, isKernel: boolean): Triage["heldFixes"] {
  if (!past) return [];
  const { history } = past;
  const { reader, ancestors } = history;
  const links = new CommitLinks(reader, ancestors);
  const changesCode = (id: number): boolean =>
    reader.changesOf(id, FOCUSED_FILES).some(({ path }) => /\.(?:[chS]|cc|cpp|rs)$/.test(path));
  // If the build that crashed had the fix, the bug has come back or is another one, so that fix is not listed.
  function wasInBuild({ firstTag }: { firstTag: string | null }): boolean {
    const fixed = firstTag && isKernel ? readTag(firstTag)?.version : undefined;
    return Boolean(fixed && crash.version && compareVersions(fixed, crash.version) <= 0);
  }
  return survey.alike
    .slice(0, READ_MESSAGES)
    .filter(({ id }) => changesCode(id) && quotesCrash(reader.message(id), crash) && links.inEffect(id, ancestors))
    .sort((one, other) => history.newerFirst(one.id, other.id))
    .map(({ id }) => ({ ...reader.summary(id), firstTag: history.firstTag(id, false) }))
    .filter((fix) => !wasInBuild(fix));
}
