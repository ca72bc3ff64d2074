import { beforeAll, expect, test } from "vitest";
import type { QueryRequest } from "../../src/contract/queries.js";
import { builtBy } from "../../src/evidence/stable/built-files.js";
import { createHome } from "../support/evidence.js";
import { createRepository } from "../support/repository.js";

const repository = createRepository();
const { git, commit } = repository;
const { index, ask } = createHome();
const short = (sha: string) => sha.slice(0, 12);
const body = (name: string, ...lines: string[]) =>
  `int ${name}(void)\n{\n\tstart();\n${lines.join("\n")}\n\treturn 0;\n}\n`;

const MAKEFILES = {
  Makefile: "core-y += net/ fs/\n",
  "net/Makefile": "obj-y += socket.o\nobj-$(CONFIG_RING) += ring.o\n",
  "fs/Makefile": "obj-$(CONFIG_DISK) += disk/\n",
  "fs/disk/Makefile": "obj-$(CONFIG_DISK) += disk.o\ndisk-y := inode.o\n",
};
const base = commit("base", {
  ...MAKEFILES,
  "net/ring.c": body("ring", "\tcopy(slots + 1);"),
  "net/socket.c": body("socket", "\tbind();"),
  "net/share.h": '#include "../fs/disk/share.h"\n',
  "fs/disk/share.h": "int shared;\n",
  "fs/disk/inode.c": body("inode", "\tlock();"),
});
const shared = commit("net: tune the timer", { "net/timer.c": body("timer", "\twait(5);") });
const picked = commit("net: retry a bind", { "net/socket.c": body("socket", "\twhile (bind());") });
const feature = commit("net: add support for tunnels", { "net/tunnel.c": body("tunnel", "\tdig();") });
const featureFix = commit(`net: fix a leak in tunnels\n\nFixes: ${short(feature)} ("net: add support for tunnels")`, {
  "net/tunnel.c": body("tunnel", "\tfree(dig());"),
});
const untagged = commit("net: fix an overflow of the ring", { "net/ring.c": body("ring", "\tcopy(slots);") });
const followUp = commit("net: avoid a hang in bind", {
  "net/socket.c": body("socket", "\twhile (bind() && tries--);"),
});
const asked = commit(`fs: unlock the inode\n\nFixes: ${short(base)} ("base")\nCc: stable@example.org`, {
  "fs/disk/inode.c": body("inode", "\tlock();", "\tunlock();"),
});
const withdrawn = commit("net: fix a race of the timer", { "net/timer.c": body("timer", "\twait(6);") });
git("revert", "--no-edit", "HEAD");
const release = git("rev-parse", "HEAD");

git("checkout", "-qb", "stable", shared);
git("cherry-pick", picked);
git("commit", "-q", "--amend", "--no-edit", "--reset-author");
const backport = git("rev-parse", "HEAD");
const early = createHome();
await early.index(repository.path, { rev: ["stable"] });

git("checkout", "-qb", "sibling", shared);
git("revert", "--no-edit", shared);
git("cherry-pick", untagged);
const siblingFix = commit(`net: fix the base\n\nFixes: ${short(base)} ("base")`, { "net/old.c": "int old;\n" });
git("checkout", "-q", "main");
const header = commit("fs: widen a count", { "fs/disk/share.h": "long shared;\n" });
git("revert", "--no-edit", untagged);
const lateFix = commit(`net: count the tries\n\nFixes: ${short(picked)}`, { "net/tries.c": "int tries;\n" });
beforeAll(() => index(repository.path, { rev: ["stable"] }));

type Request = QueryRequest<"missing-fixes">;
const rows = async (request: Request) => (await ask("missing-fixes", { rev: "stable", ...request })).results;
const shas = async (request: Request) => (await rows(request)).map(({ sha }) => sha);

test("fixes to what is here come first, and what upstream withdrew comes last", async () => {
  const ranked = await shas({ upstream: release });
  expect(ranked.slice(0, 3).sort()).toEqual([asked, followUp, untagged].sort());
  expect(ranked.slice(3, 5).sort()).toEqual([feature, featureFix].sort());
  expect(ranked.slice(5)).toEqual([withdrawn]);
});

test.each([
  [asked, `fixes ${short(base)} ("base"), which is here`],
  [asked, 'its authors asked for a backport ("Cc: stable")'],
  [untagged, "the line that it changes is here"],
  [untagged, `changes lines from ${short(base)} ("base"), which is here`],
  [followUp, `changes lines from ${short(picked)} ("net: retry a bind"), which was backported as ${short(backport)}`],
  [featureFix, `builds on ${short(feature)} ("net: add support for tunnels"), which the revision lacks`],
  [withdrawn, `was reverted upstream by ${short(release)}`],
])("reason %#", async (sha, reason) => {
  expect(await rows({ upstream: release, commit: [sha] })).toMatchObject([
    { branch: "main", reasons: expect.arrayContaining([reason]) },
  ]);
});

test("later commits and other branches change nothing", async () => {
  const request = { rev: "stable", upstream: release };
  expect(await ask("missing-fixes", request)).toEqual(await early.ask("missing-fixes", request));
});

test("with no upstream, a sibling's fix is listed under its branch, and its revert is not", async () => {
  expect(await rows({})).toMatchObject([
    { sha: lateFix, fixes: [{ sha: backport }] },
    { sha: siblingFix, branch: "sibling" },
    { sha: asked, branch: "main", fixes: [{ sha: base }] },
  ]);
});

test("a config and a path each narrow the rows", async () => {
  const config = "\ufeffCONFIG_DISK=m\r\n# CONFIG_RING is not set\r\n";
  const built = await shas({ upstream: release, config });
  expect(built).toEqual(expect.arrayContaining([asked, followUp]));
  expect(built).not.toContain(untagged);
  expect(await shas({ upstream: release, config, path: ["fs"] })).toEqual([asked]);
  expect(await shas({ config: "CONFIG_RING=y\n", path: ["fs"] })).toEqual([]);
  expect(await shas({ config: "CONFIG_RING=y\n", commit: [asked, header] })).toEqual([header]);
});

test.each([
  ["include/linux/ring.h", true],
  ["net/new.c", true],
  ["fs/disk/disk.h", false],
  ["arch/x86/include/asm/io.h", true],
  ["arch/arm64/include/asm/io.h", false],
  ["Documentation/ring.rst", false],
])("a config of x86 without disks builds %s: %s", (path, isBuilt) => {
  expect(builtBy("CONFIG_X86=y\n", new Map(Object.entries(MAKEFILES)), ["arm64", "x86"])(path)).toBe(isBuilt);
});

test.each<[Request, string]>([
  [{ upstream: "mian" }, 'The upstream "mian" is no branch'],
  [{ upstream: "main", commit: [siblingFix] }, "main does not hold"],
  [{ config: "hello" }, "sets no CONFIG_ option"],
])("%j is refused", async (request, problem) => {
  await expect(rows(request)).rejects.toThrow(problem);
});

test("an upstream that has moved past the index is not answered from where it was", async () => {
  await expect(early.ask("missing-fixes", { rev: "stable", upstream: "main" })).rejects.toThrow("faultline index");
});
