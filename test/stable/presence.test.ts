import { beforeAll, expect, test } from "vitest";
import { createHome } from "../support/evidence.js";
import { createRepository, type Files } from "../support/repository.js";

const repository = createRepository();
const { git, commit } = repository;
const { index, ask } = createHome();

/** A function with two error paths, each of which may free its buffer. */
const source = ({ first = "", second = "", size = "16" } = {}) =>
  `int load(void)\n{\n\tchar *buffer = alloc(${size});\n\n\tif (open_it()) {\n\t\tlog("open");\n${first}\t\treturn -1;\n\t}\n` +
  `\tprepare(buffer);\n\tif (read_it()) {\n\t\tlog("read");\n${second}\t\treturn -1;\n\t}\n\treturn 0;\n}\n`;
const FREE = "\t\tfree(buffer);\n";
const freed = source({ first: FREE });
const NAMES = "marked vendor same adapted squashed reverted undone restored twice repeated moved series".split(" ");
const each = (names: string[], text: string): Files => Object.fromEntries(names.map((name) => [`${name}.c`, text]));
const fix = (name: string, message = `${name}: free the buffer`, text = freed) => commit(message, each([name], text));

const base = commit("base", each(NAMES, source()));
const upstream = Object.fromEntries(NAMES.slice(0, 9).map((name) => [name, fix(name)]));
const secondPath = fix("twice", "twice: free it on the other path", source({ first: FREE, second: FREE }));
const firstLeak = fix("repeated", "repeated: fix a leak");
const secondLeak = fix("repeated", "repeated: fix a leak", source({ first: FREE, size: "32" }));
commit("move a file", { "moved.c": null, "lib/moved.c": source() });
const moved = fix("lib/moved");
const added = fix("series");
const takenBack = fix("series", "series: the caller frees it", source());

git("checkout", "-qb", "stable", base);
const other = source({ first: "\t\trelease(buffer);\n" });
const marked = fix("marked", `Plug a leak\n\ncommit ${upstream.marked} upstream.`, other);
const vendor = fix("vendor", `Plug another\n\nUpstream-commit: ${upstream.vendor}`, other);
const same = fix("same", "Align with the mainline");
repository.write({ "adapted.c": other });
git("commit", "-qa", "-C", upstream.adapted!);
const adapted = git("rev-parse", "HEAD");
commit("Several fixes", { ...each(["squashed", "moved"], `/* old */\r\n${freed.replaceAll("\n", "\r\n")}`) });
git("cherry-pick", "-x", upstream.reverted!);
commit(
  `Revert "reverted: free the buffer"\n\nThis reverts commit ${git("rev-parse", "HEAD")} which is\ncommit ${upstream.reverted} upstream.`,
  each(["reverted"], source()),
);
git("cherry-pick", upstream.undone!);
fix("undone", "That broke the build", source());
git("cherry-pick", upstream.restored!);
const restored = git("rev-parse", "HEAD");
git("revert", "--no-edit", "HEAD");
git("revert", "--no-edit", "HEAD");
git("cherry-pick", upstream.twice!, firstLeak);
beforeAll(() => index(repository.path, { rev: ["stable"] }));

const present = async (...commit: string[]) => (await ask("missing-fixes", { rev: "stable", commit })).present;

test.each([
  ["an ancestor", base, base, "ancestor"],
  ["a marked backport", upstream.marked!, marked, "trailer"],
  ["a vendor's trailer", upstream.vendor!, vendor, "trailer"],
  ["the same patch under another subject", upstream.same!, same, "patch-id"],
  ["an adapted cherry-pick", upstream.adapted!, adapted, "author-subject"],
  ["a squashed backport", upstream.squashed!, null, "lines"],
  ["lines in a file that upstream renamed", moved, null, "lines"],
  ["a revert that was reverted", upstream.restored!, restored, "patch-id"],
])("%s is present", async (_, sha, as, how) => {
  expect(await present(sha.slice(0, 10))).toEqual([{ sha, as, how }]);
});

test.each([
  ["a copy that was reverted", upstream.reverted!],
  ["a copy that was undone without a word", upstream.undone!],
  ["the same line at another place", secondPath],
  ["another commit with the same author and subject", secondLeak],
])("%s is absent", async (_, sha) => {
  expect(await ask("missing-fixes", { rev: "stable", commit: [sha] })).toMatchObject({
    results: [{ sha }],
    present: [],
  });
});

test("a commit that takes back an earlier one of the series is needed with it", async () => {
  expect(await present(takenBack)).toMatchObject([{ how: "lines" }]);
  expect(await present(takenBack, added)).toEqual([]);
});

test("a commit that a later one takes back says so, since that one has no row", async () => {
  const { results } = await ask("missing-fixes", { rev: "stable", upstream: "main" });
  expect(results.map(({ sha }) => sha)).not.toContain(takenBack);
  expect(results.find(({ sha }) => sha === added)?.reasons.join()).toContain(`in part, by ${takenBack.slice(0, 12)}`);
});

test("an unknown commit is refused", async () => {
  await expect(present("0123456789ab")).rejects.toThrow('No commit "0123456789ab"');
});
