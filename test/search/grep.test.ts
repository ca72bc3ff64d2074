import fc from "fast-check";
import { RE2JS } from "re2js";
import { beforeAll, describe, expect, test } from "vitest";
import { PLAIN } from "../../src/contract/operation.js";
import { grep } from "../../src/contract/operations/search.js";
import { buildFilter, compileFilterTest } from "../../src/data/index/code/filters.js";
import { LineMatcher } from "../../src/evidence/search/line-matcher.js";
import { createHome } from "../support/evidence.js";
import { patterns, texts } from "../support/patterns.js";
import { createRepository } from "../support/repository.js";

const [WORD, NOT_WORD] = ["[0-9A-Z_a-z]", "[^0-9A-Z_a-z]"];

/** Depending on its version and the pattern, git reads bytes or characters, and takes classes for ASCII or Unicode. */
const forGit = (pattern: string) =>
  `(*UTF)${pattern}`
    .replaceAll("[^\\W\\d]", "[A-Z_a-z]")
    .replaceAll("\\w", WORD)
    .replaceAll("\\W", NOT_WORD)
    .replaceAll("\\S", "[^ \\t]")
    .replaceAll("\\b", `(?:(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD}))`);

describe("on generated trees", () => {
  test.each([1, 2])("grep equals git grep -P (tree %i)", async (seed) => {
    const repository = createRepository();
    const files = fc.sample(texts, { seed, numRuns: 60 }).map((text, at) => [`d${at % 5}/f${at}.txt`, text]);
    // Long enough to be cut into chunks.
    const long = fc.sample(texts, { seed: seed + 100, numRuns: 100 }).join(`\n${"~".repeat(1000)}\n`);
    repository.commit("files", { ...Object.fromEntries(files), "long.txt": long });
    const { index, ask } = createHome();
    await index(repository.path, { only: ["code"] });

    let matching = 0;
    const property = fc.asyncProperty(patterns, fc.boolean(), async (pattern, ignoreCase) => {
      const { results } = await ask("grep", { pattern, ignoreCase, limit: 0 });
      const expected = repository.gitOrNothing("grep", "-nP", ...(ignoreCase ? ["-i"] : []), forGit(pattern), "HEAD");
      expect(
        results
          .map(({ path, line, text }) => `HEAD:${path}:${line}:${text}`)
          .join("\n")
          .trimEnd(),
      ).toBe(expected);
      matching += Number(results.length > 0);
    });
    await fc.assert(property, { seed, numRuns: 100, endOnFailure: true });
    expect(matching).toBeGreaterThan(40);
  });

  test("the matcher agrees with RE2, also on empty lines and carriage returns", () => {
    const property = fc.property(patterns, fc.boolean(), texts, (pattern, ignoreCase, text) => {
      const re2 = RE2JS.compile(pattern, ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
      const lines = `\n${text}\r\n\r\nend`.split("\n");
      const [found] = new LineMatcher({ pattern, ignoreCase }).match([lines.join("\n")], Infinity);
      expect(found).toEqual(lines.flatMap((line, index) => (re2.test(line) ? { index, text: line } : [])));
    });
    fc.assert(property, { seed: 3, numRuns: 600 });
  });

  test("the sieve turns many texts away, and none that matches", () => {
    const seen = { matching: 0, turnedAway: 0 };
    const property = fc.property(patterns, fc.boolean(), texts, (pattern, ignoreCase, text) => {
      const matcher = new LineMatcher({ pattern, ignoreCase });
      for (const line of text.split("\n")) {
        const [matches, passes] = [matcher.match([line], 1)[0]!.length > 0, matcher.mayMatch(Buffer.from(line))];
        expect(passes || !matches).toBe(true);
        seen.matching += Number(matches);
        seen.turnedAway += Number(!passes);
      }
    });
    fc.assert(property, { seed: 4, numRuns: 1000 });
    expect(Math.min(seen.matching, seen.turnedAway)).toBeGreaterThan(200);
  });

  test("a chunk's filter turns away most texts with another word, and none that matches", () => {
    const character = fc.constantFrom(..."abKS_ (~é\u212a\u{1f600}");
    const word = fc.array(character, { minLength: 7, maxLength: 12 });
    let turnedAway = 0;
    const property = fc.property(word, word, fc.nat(11), fc.boolean(), (held, other, unknown, ignoreCase) => {
      const filter = buildFilter(Buffer.from(`${"#\n".repeat(600)}${held.join("")}\n`))!;
      const passes = (characters: string[]) => {
        const pattern = characters.map((each, at) => (at === unknown ? "." : each.replace("(", "\\("))).join("");
        return compileFilterTest(new LineMatcher({ pattern, ignoreCase }).requirement)?.(filter) ?? true;
      };
      expect(passes(held)).toBe(true);
      turnedAway += Number(!passes(other));
    });
    fc.assert(property, { seed: 5, numRuns: 500 });
    expect(turnedAway).toBeGreaterThan(400);
  });
});

describe("on a small tree", () => {
  const { index, ask } = createHome();
  const where = async (request: object) =>
    (await ask("grep", { pattern: "needle", ...request })).results.map(({ path, line }) => `${path}:${line}`);

  beforeAll(async () => {
    const repository = createRepository();
    repository.commit("files", {
      "fs/pipe.c": "one\ntwo\nneedle\nfour\nneedle",
      "fs/ext4/inode.h": "needle\n",
      "fsck/main.c": "Needle\n5 \u212aelvin\n",
      "slow.txt": `${"a".repeat(60)}\naab\n`,
    });
    await index(repository.path, { only: ["code"] });
  });

  test.each([
    [["fs"], ["fs/ext4/inode.h:1", "fs/pipe.c:3", "fs/pipe.c:5"]],
    [["./fs/ext4/"], ["fs/ext4/inode.h:1"]],
    [["*.h"], ["fs/ext4/inode.h:1"]],
    [["fs/*.c"], ["fs/pipe.c:3", "fs/pipe.c:5"]],
    [["fs/**", "!*.c"], ["fs/ext4/inode.h:1"]],
    [["fsck"], []],
  ])("--path %j", async (path, expected) => {
    expect(await where({ path })).toEqual(expected);
  });

  test("case is folded by option or in the pattern, beyond ASCII too", async () => {
    expect(await where({ ignoreCase: true, path: ["fsck"] })).toEqual(["fsck/main.c:1"]);
    expect(await where({ pattern: "(?i:N)eedle", path: ["fsck"] })).toEqual(["fsck/main.c:1"]);
    expect(await where({ pattern: "(?i)kelvin" })).toEqual(["fsck/main.c:2"]);
  });

  test("context stops at the ends of the file", async () => {
    const { results } = await ask("grep", { pattern: "needle", path: ["fs/pipe.c"], context: 3 });
    expect(results[0]).toMatchObject({ before: ["one", "two"], after: ["four", "needle"] });
  });

  test("context that overlaps is printed once", async () => {
    const answer = await ask("grep", { pattern: "needle", path: ["fs/pipe.c"], context: 2 });
    const lines = ["-1-one", "-2-two", ":3:needle", "-4-four", ":5:needle"].map((line) => `fs/pipe.c${line}`);
    expect(grep.render(answer, PLAIN).split("\n")).toEqual(lines);
  });

  test("pages follow each other", async () => {
    const first = await ask("grep", { pattern: "needle", limit: 2 });
    expect(first.truncated).toBe(true);
    const second = await ask("grep", { pattern: "needle", limit: 2, cursor: first.next! });
    expect(second).toMatchObject({ results: [{ path: "fs/pipe.c", line: 5 }], truncated: false, next: null });
  });

  test("a pattern that backtracks without end still gets its answer", async () => {
    expect(await where({ pattern: "^(a+)+b$" })).toEqual(["slow.txt:2"]);
  });

  test.each([
    ["kfree(skb", "a ( is never closed, at character 6: kfree▶(skb"],
    ["a)b", "a ) closes nothing, at character 2"],
    ["x[a-", "a [ is never closed, at character 2"],
    ["*p", "* has nothing to repeat, at character 1"],
    ["a**", "* has nothing to repeat, at character 3"],
    ["[z-a]", "a range runs backwards"],
    ["(a)\\1", "no back-references"],
    ["a(?=b)", "look-ahead"],
    ["a{2000}", "a count is out of range"],
    ["[[:letter:]]", "there is no class [:letter:]"],
    ["\\p{Klingon}", "Unicode has no class Klingon"],
    ["a\\", "is not an escape"],
  ])("%s is refused at its fault", async (pattern, message) => {
    await expect(ask("grep", { pattern })).rejects.toMatchObject({
      code: "bad-pattern",
      message: expect.stringContaining(message),
    });
  });
});
