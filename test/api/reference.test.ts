import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { REFERENCE } from "../../scripts/reference.js";
import { packageFile } from "../../src/data/package-file.js";

test("the reference is up to date, and `vitest -u` makes it so", async () => {
  await expect(REFERENCE).toMatchFileSnapshot(packageFile("docs/reference.md"));
});

test("every link within the manual leads to a file and a heading", () => {
  const inDocs = readdirSync(packageFile("docs"), { recursive: true, encoding: "utf8" }).map((name) => `docs/${name}`);
  const pages = ["README.md", "CONTRIBUTING.md", ...inDocs].filter((name) => name.endsWith(".md"));
  const anchorsOf = (file: string) =>
    [...readFileSync(file, "utf8").matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading!
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) => {
    const from = packageFile(page);
    const links = [...readFileSync(from, "utf8").matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)\s]+))?\)/g)];
    return links.flatMap(([link, path, anchor]) => {
      const file = path ? join(dirname(from), path) : from;
      return existsSync(file) && (!anchor || anchorsOf(file).includes(anchor)) ? [] : `${page}: ${link}`;
    });
  });
  expect(broken).toEqual([]);
});
