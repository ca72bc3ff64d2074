import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packageFile } from "../../src/data/package-file.js";
import { describeSurface } from "../support/surface.js";

const PINNED = packageFile("test/fixtures/surface.txt");

function factsOf(surface: string) {
  return surface.split("\n").flatMap((line) => {
    const [subject = "", words = ""] = line.split(/: ?/);
    return [subject, ...words.split(" ").map((word) => `${subject}: ${word}`.replace(/: $/, ""))];
  });
}

test("no command, flag, route, tool, field, value or export is lost, and `vitest -u` pins each new one", async () => {
  const surface = await describeSurface();
  const present = new Set(factsOf(surface));
  // This comes first, so that updating the file cannot hide a loss.
  expect(factsOf(readFileSync(PINNED, "utf8")).filter((fact) => !present.has(fact))).toEqual([]);
  await expect(surface).toMatchFileSnapshot(PINNED);
});
