import type { Crash, CrashKind } from "../contract/crash.js";
import type { Triage } from "../contract/operations/crash.js";
import { CommitLinks } from "../evidence/causes/commit-links.js";
import type { RevisionHistory } from "../evidence/history/revision-history.js";
import { Candidates, type Evidence } from "./candidates.js";
import { FOCUSED_FILES, findLikeCrashes } from "./like-crashes.js";
import type { Suspects } from "./rank-suspects.js";

/** Points for each kind of evidence at its strongest. They are set by judgement, not fitted. */
const POINTS = { quotes: 7, remedies: 5, changes: 3, changesFile: 0.7, names: 1.5, tells: 1.5, fixes: 0.8 };
/** Less than this, and a commit is merely one of the many that change the same code later. */
const LEAST_POINTS = 2.2;
const SEARCHED_FILES = 6;
const READ_MESSAGES = 400;

const LIFETIME = /after[- ]free|\buaf\b|double[- ]free|dangling|ref ?count|reference|stale|freed/i;
const POINTER = /\bnull\b|deref|oops|crash|segfault|segv|panic/i;
const STALL = /dead ?lock|lockdep|lock ?up|\bh[au]ng|stall|\bloop|lock(?:ing)? /i;
/** How a fix's message tends to name each kind of crash. */
const KIND_WORDS: Partial<Record<CrashKind, RegExp>> = {
  "use-after-free": LIFETIME,
  "double-free": LIFETIME,
  "invalid-free": /free/i,
  refcount: LIFETIME,
  "list-corruption": /\blist|corrupt/i,
  "out-of-bounds": /bounds|overflow|overrun|overread|\boob\b|off[- ]by/i,
  "null-deref": POINTER,
  "page-fault": POINTER,
  "general-protection": POINTER,
  segv: POINTER,
  "uninit-value": /initiali[sz]|uninit/i,
  ubsan: /undefined|ubsan|align|shift|overflow|null/i,
  "data-race": /\brac[ey]/i,
  deadlock: STALL,
  "hung-task": STALL,
  "soft-lockup": STALL,
  "hard-lockup": STALL,
  "rcu-stall": STALL,
  "sleep-in-atomic": /atomic|sleep/i,
  "memory-leak": /leak/i,
  warning: /warn/i,
  bug: /\bbug|oops|crash/i,
  abort: /assert|abort|crash/i,
};
const ANY_CRASH = /crash|oops|panic|warn|\bbug/i;
const TRACE_LINE =
  /\+ ?0x|0x[0-9a-f]+:? |#\d+ |\.[ch]:\d|\[<|BUG: |WARNING: |Sanitizer:|runtime error|==\d+==|INFO: |Oops: |nable to handle/i;

const pointsOf = ({ features }: Evidence): number =>
  Object.entries(POINTS).reduce((sum, [name, points]) => sum + points * Math.min(1, features[name] ?? 0), 0);

const isAboutFixing = ({ features }: Evidence): boolean =>
  Boolean(features.quotes || features.remedies || features.names || features.tells || features.fixes);

function noteChanges(
  history: RevisionHistory,
  isLater: (id: number) => boolean,
  suspects: Suspects,
  candidates: Candidates<number>,
): void {
  const { reader } = history;
  const best = suspects.functions[0]?.share ?? 1;
  for (const file of suspects.files.slice(0, SEARCHED_FILES)) {
    for (const { commit, functions } of reader.changesTo(file.path)) {
      if (!isLater(commit) || reader.graph.parents(commit).length !== 1) continue;
      const focus = Math.min(
        1,
        Math.sqrt(FOCUSED_FILES / 3 / reader.changeCount(commit)),
        Math.sqrt(8 / functions.length),
      );
      const evidence = candidates.of(commit);
      evidence.note("changesFile", focus * Math.sqrt(file.share));
      evidence.explain("change", 0.01, `changes ${file.path}`);
      const changed = file.functions.find(({ routine }) => functions.includes(routine.name));
      if (!changed) continue;
      const strength = focus * (changed.share / best) ** 0.3;
      evidence.note("changes", strength);
      evidence.explain("change", 0.02 + 0.6 * strength, `changes ${changed.routine.name}`);
    }
  }
}

function noteMessage(message: string, crash: Crash, suspects: Suspects, evidence: Evidence): void {
  const [subject = "", ...body] = message.split("\n");
  const prose = [subject, ...body.filter((line) => !TRACE_LINE.test(line))].join("\n");
  const words = new Set(prose.match(/\w+/g));
  const named = suspects.survey.seeds.filter(({ routine }) => routine.name.includes("_") && words.has(routine.name));
  for (const { weight } of named) evidence.add("names", 0.7 * weight);
  if (named[0]) evidence.explain("names", 0.3, `its message names ${named[0].routine.name}`);
  const kindWords = KIND_WORDS[crash.kind] ?? ANY_CRASH;
  const told = kindWords.exec(prose)?.[0];
  if (told) {
    evidence.note("tells", kindWords.test(subject) ? 1 : 0.6);
    evidence.explain("tells", 0.2, `its message says "${told.trim()}"`);
  }
  evidence.note("fixes", /\b(?:fix|avoid|prevent|revert)/i.test(subject) || /^Fixes: /m.test(prose));
}

/**
 * The commits that the revision lacks and that may fix the crash, best first. How soon after the revision a commit
 * comes is no evidence. `byQuotes` is turned off to measure what is found when the fix quotes no trace.
 */
export function findLaterFixes(
  history: RevisionHistory,
  crash: Crash,
  suspects: Suspects,
  { limit, byQuotes = true }: { limit: number; byQuotes?: boolean },
): Triage["laterFixes"] {
  const { reader, ancestors } = history;
  const everything = history.visible(true);
  const isLater = (id: number): boolean => everything.has(id) && !ancestors.has(id);
  const links = new CommitLinks(reader, everything);
  const candidates = new Candidates<number>();

  const alike = byQuotes ? findLikeCrashes(reader, { has: isLater }, suspects.survey.seeds, history.newerFirst) : [];
  for (const { id, likeness, shared } of alike.slice(0, 50)) {
    candidates.of(id).note("quotes", likeness ** 2);
    candidates.of(id).explain("quotes", likeness, `quotes a trace with ${shared.slice(0, 4).join(", ")}`);
  }
  const likeliest = suspects.commits[0]?.share || 1;
  for (const suspect of suspects.commits.slice(0, 10).filter(({ share }) => share > 0)) {
    const remedies = links.remedies(suspect.id).filter(({ id }) => isLater(id));
    for (const { id, kind } of remedies) {
      // A large commit gathers many fixes, of which one at most is for this crash.
      const strength = (0.6 * Math.sqrt(suspect.share / likeliest)) / remedies.length ** 0.25;
      candidates.of(id).note("remedies", strength);
      candidates
        .of(id)
        .explain("remedies", 0.4 + strength, `${kind} the suspect ${reader.commit(suspect.id).sha.slice(0, 12)}`);
    }
  }
  noteChanges(history, isLater, suspects, candidates);

  const bestFirst = (entries: [number, Evidence][]): [number, Evidence][] =>
    entries.sort((one, other) => pointsOf(other[1]) - pointsOf(one[1]) || history.newerFirst(other[0], one[0]));
  const read = bestFirst([...candidates]).slice(0, READ_MESSAGES);
  for (const [id, evidence] of read) noteMessage(reader.message(id), crash, suspects, evidence);
  const worthy = bestFirst(read).filter(
    ([, evidence]) => pointsOf(evidence) >= LEAST_POINTS && isAboutFixing(evidence),
  );
  // The bar counts as a rival, so that a lone weak candidate does not get the whole share.
  const total = worthy.reduce((sum, [, evidence]) => sum + Math.exp(pointsOf(evidence)), Math.exp(LEAST_POINTS + 2));

  const fixes: Triage["laterFixes"] = [];
  const listed = new Set<number>();
  for (const [id, evidence] of worthy) {
    if (limit > 0 && fixes.length >= limit) break;
    if (listed.has(id)) continue;
    const copies = links.copies(id);
    for (const copy of copies) listed.add(copy);
    if (links.inEffect(id, ancestors)) continue;
    // Of a fix and its backports, the one on the revision's own branch is the one to take.
    const nearest =
      copies.length > 1 ? copies.find((copy) => isLater(copy) && reader.graph.reaches(copy, history.tip)) : id;
    const shown = nearest ?? id;
    const score = Number((Math.exp(pointsOf(evidence)) / total).toFixed(3));
    fixes.push({
      ...reader.summary(shown),
      score,
      reasons: evidence.reasons(),
      firstTag: history.firstTag(shown, true),
    });
  }
  return fixes;
}
