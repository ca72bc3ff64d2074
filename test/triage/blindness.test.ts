import { describe, expect, test } from "vitest";
import { requireCrashes } from "../../src/parse/report/parse-report.js";
import { rankSuspects } from "../../src/triage/rank-suspects.js";
import { createHome, type TestHome } from "../support/evidence.js";
import { createKernel, entry, FAULTY, RING_FILE, report, SOUND, SYSTEM_CALLS } from "./kernel.js";

const kernel = createKernel();
const { commit, git, base, culprit } = kernel;

// This index is made while the later commits do not exist.
const blind = createHome();
await blind.index(kernel.path);

// A branch that the revision lacks reaches the very same text of the driver.
git("checkout", "-q", "-b", "side", "v6.1.89");
commit(`ring: another way there\n\n${report()}`, { [RING_FILE]: FAULTY });
const side = commit("ring: and to the end", { [RING_FILE]: `${FAULTY}\n/* The end. */\n` });
git("checkout", "-q", "main");
const fix = commit(`ring: fix use-after-free in ring_drop\n\n${report()}\nFixes: ${culprit}`, { [RING_FILE]: SOUND });
commit(`Revert "ring: fix use-after-free"\n\nThis reverts commit ${fix}.`, {
  [RING_FILE]: `${FAULTY}\n/* The end. */\n`,
});
// These would sway any count over the whole index: of a frame's quoters, a file's changes, or a name's users.
for (let round = 0; round < 12; round++) {
  commit(`vfs: fix a crash in vfs_write\n\n${report()}`, {
    "fs/read_write.c": SYSTEM_CALLS.replace("return vfs", `value += ${round};\n\treturn vfs`),
    [`lib/user${round}.c`]: entry(`user${round}`, `ring_drop(file); ring_write(file, ${round}); file->slots = 0`),
    [`lib/twin${round}.c`]: `static ${entry("ring_resize", `return ${round}`)}`,
  });
}

// The side branch comes first, so that commits and files get other numbers than in the blind index.
const sighted = createHome();
for (const rev of [side, "main", fix, base]) await sighted.index(kernel.path, { rev: [rev] });

/** Every candidate with every feature, unrounded: more than the answer shows. */
async function evidenceAt({ evidence }: TestHome, rev: string) {
  const snapshot = await evidence.context().snapshot({ rev });
  const { functions, commits } = rankSuspects(snapshot, requireCrashes(report())[0]);
  return {
    functions: functions.map(({ routine: { name, path }, features, share }) => ({ name, path, features, share })),
    commits: commits.map(({ id, features, share }) => ({
      sha: snapshot.history.reader.commit(id).sha,
      features,
      share,
    })),
  };
}

describe("later commits", () => {
  test.each([{}, { good: "v6.1.89" }])("change nothing but laterFixes: %j", async (options) => {
    const request = { report: report(), rev: base, limit: 0, ...options };
    const [without, beside] = [await blind.ask("triage", request), await sighted.ask("triage", request)];
    expect(without.commits.map(({ sha }) => sha)).toContain(culprit);
    expect(without.laterFixes).toEqual([]);
    expect(beside.laterFixes).not.toEqual([]);
    expect({ ...beside, laterFixes: [] }).toEqual(without);
  });

  test("change no feature of any candidate", async () => {
    expect(await evidenceAt(sighted, base)).toEqual(await evidenceAt(blind, base));
  });

  test("do change those features once the revision holds them", async () => {
    const featuresAt = async (rev: string) =>
      (await evidenceAt(sighted, rev)).functions.find(({ name }) => name === "ring_drop")!.features;
    const [before, after] = [await featuresAt(base), await featuresAt("main")];
    for (const name of ["oftenQuoted", "frameSpread", "quotedInnocent", "changes"]) {
      expect(after[name], name).toBeGreaterThan(before[name] ?? 0);
    }
  });
});
