import { beforeAll, expect, test } from "vitest";
import { readMentions } from "../../src/parse/commit/mentions.js";
import { createHome } from "../support/evidence.js";
import { createRepository } from "../support/repository.js";

const HASH = "0123456789abcdef0123456789abcdef01234567";

test.each([
  ['Fixes: 0123456789ab ("net: add f()")', "fixes", "0123456789ab", "net: add f()"],
  ['Fixes: commit 0123456789AB ("net: a\n  long one")', "fixes", "0123456789ab", "net: a\n  long one"],
  ["fixes: 0123456 (no quotes)", "fixes", "0123456", "no quotes"],
  ["Fixes: 0123456789ab", "fixes", "0123456789ab", null],
  [`This reverts commit ${HASH}.`, "reverts", HASH, null],
  [`commit ${HASH} upstream.`, "backport-of", HASH, null],
  [`[ Upstream commit ${HASH} ]`, "backport-of", HASH, null],
  [`(cherry picked from commit ${HASH})`, "backport-of", HASH, null],
  ['It broke in 0123456789ab ("mm: go faster") somehow.', "cites", "0123456789ab", "mm: go faster"],
  ["Since commit\n0123456789ab we leak.", "cites", "0123456789ab", null],
])("%j is read", (line, kind, hash, subject) => {
  expect(readMentions("x", `x\n\n${line}\nSigned-off-by: Example (at work)`)).toEqual([{ kind, hash, subject }]);
});

test("addresses in a trace are not taken for commits", () => {
  expect(
    readMentions("x", "x\n\nRIP: 0010:ffffffff81234567 at addr ffff8880003cde50\n[<c0123456>] f+0x10/0x20"),
  ).toEqual([]);
});

const repository = createRepository();
const { index, ask } = createHome();
let serial = 0;
const commit = (message: string) => repository.commit(message, { [`net/f${serial}.c`]: `int v${serial++};\n` });
const fixes = (sha: string, subject: string) => `Fixes: ${sha.slice(0, 12)} ("${subject}")`;
const branch = (name: string, from: string) => repository.git("checkout", "-qb", name, from);

const base = commit("base");
repository.git("tag", "v1");
const bug = commit("net: add a feature");
repository.git("tag", "v2");
const fix = commit(
  `net: fix the feature\n\n kfree_skb+0x1c/0x90\n feature_rx+0x44/0x100\n\n${fixes(bug, "net: add a feature")}`,
);
const foreign = commit(`net: fix the base\n\n${fixes(HASH, "base")}`);
const remark = commit(
  `net: document it\n\nSee commit ${bug.slice(0, 12)}.\n\n kfree_skb+0x1c/0x90\n other_rx+0x4/0x10`,
);
repository.git("tag", "v3");
branch("affected", base);
const backport = commit(`net: add a feature\n\ncommit ${bug} upstream.`);
branch("mended", backport);
const backportedFix = commit(
  `net: fix the feature\n\n[ Upstream commit ${fix} ]\n\n${fixes(bug, "net: add a feature")}`,
);
branch("reverted", backport);
const revert = commit(`Revert "net: add a feature"\n\nThis reverts commit ${backport}.`);
branch("restored", revert);
commit(`Reapply "net: add a feature"\n\nThis reverts commit ${revert}.`);
branch("picked", bug);
repository.git("cherry-pick", fix);
repository.git("checkout", "-q", "main");
beforeAll(() =>
  index(repository.path, { rev: ["main", "v1", "v2", "affected", "mended", "reverted", "restored", "picked"] }),
);

const relations = async (request: { sha: string; rev?: string; all?: boolean }) =>
  (await ask("links", request)).results.map(({ relation, sha }) => [relation, sha]);

test("links run both ways, and later ones appear only with --all", async () => {
  expect(await relations({ sha: fix })).toEqual([["fixes", bug]]);
  expect(await relations({ sha: bug })).toEqual([
    ["fixed-by", fix],
    ["cited-by", remark],
  ]);
  expect(await relations({ sha: bug, rev: "v2" })).toEqual([]);
  expect(await relations({ sha: bug, rev: "v2", all: true })).toEqual(
    expect.arrayContaining([
      ["fixed-by", fix],
      ["fixed-by", backportedFix],
      ["reverted-by", revert],
      ["backported-as", backport],
    ]),
  );
});

test("a foreign hash is resolved by its subject, or by a backport's mark", async () => {
  expect((await ask("links", { sha: foreign })).results).toMatchObject([
    { relation: "fixes", sha: base, by: "subject", firstTag: "v1" },
  ]);
  expect(await relations({ sha: backportedFix, rev: "mended" })).toEqual([["fixes", backport]]);
});

test("each revision's standing follows backports, cherry-picks and reverts", async () => {
  const { revisions, firstTag } = await ask("links", { sha: bug, all: true });
  expect(firstTag).toBe("v2");
  expect(Object.fromEntries(revisions.map(({ rev, status }) => [rev, status]))).toEqual({
    v1: "absent",
    v2: "affected",
    v3: "fixed",
    affected: "affected",
    mended: "fixed",
    reverted: "reverted",
    restored: "affected",
    picked: "fixed",
  });
  expect(revisions.find(({ rev }) => rev === "affected")?.missing).toEqual([fix]);
});

test("a commit with no known fix is present, and not affected", async () => {
  const { revisions } = await ask("links", { sha: fix, all: true });
  expect(revisions).toContainEqual({ rev: "v3", status: "present", missing: [] });
});

test.each([
  ["v1", () => [foreign]],
  ["v2", () => [foreign, fix]],
  ["affected", () => [foreign, fix]],
  ["mended", () => [foreign]],
  ["reverted", () => [foreign]],
  ["picked", () => [foreign]],
  ["main", () => []],
])("missing fixes of %s", async (rev, expected) => {
  expect((await ask("missing-fixes", { rev })).results.map(({ sha }) => sha)).toEqual(expected());
});

test("a crash finds the commits that quote its frames, as of the revision", async () => {
  const frames = ["feature_rx", "kfree_skb"];
  expect((await ask("quoting", { frames })).results).toMatchObject([
    { sha: fix, shared: frames },
    { sha: remark, shared: ["kfree_skb"] },
  ]);
  expect((await ask("quoting", { frames, rev: "v2" })).results).toEqual([]);
});
