import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, describe, expect, test, vi } from "vitest";
import { readTasks } from "../../src/agent/eval/tasks.js";
import { readDocument } from "../../src/cli/read-document.js";
import { packageFile } from "../../src/data/package-file.js";
import { readUserConfig } from "../../src/data/user-config.js";
import { readTarget } from "../../src/lab/read-target.js";
import { openSources } from "../../src/lab/sources.js";
import { requireCrashes } from "../../src/parse/report/parse-report.js";
import { createRepository, temporaryFolder } from "../support/repository.js";

const path = join(temporaryFolder(), "saved");
const fixture = (name: string) => readFileSync(packageFile(`test/fixtures/kernel/${name}`), "utf8");

const repository = createRepository();
const base = repository.commit("start", { "a.c": "int f(void)\n{\n\tint a = 1;\n\n\treturn a;\n}\n" });
repository.commit("a: return two", { "a.c": "int f(void)\n{\n\tint a = 1;\n\n\treturn a + 1; /* naïve */\n}\n" });
const tree = repository.git("rev-parse", "HEAD^{tree}");
const diff = `${repository.git("diff", "HEAD~")}\n`;
const sources = await openSources(repository.path, base);
afterAll(async () => {
  vi.unstubAllEnvs();
  await sources.close();
});
vi.stubEnv("FAULTLINE_CONFIG", path);

const applyPatch = async () => sources.apply(base, await readDocument(path, "patch"));
const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
const KINDS = {
  report: [fixture("pipe-report.txt"), async () => requireCrashes(await readDocument(path, "report"))],
  patch: [diff, applyPatch],
  mail: [`${repository.git("format-patch", "-1", "--stdout")}\n`, applyPatch],
  "kernel config": [fixture("kasan.config"), () => readTarget({ config: path })],
  "config file": [json({ model: "m" }), readUserConfig],
  "task file": [
    json({ id: "one", parent_of_fix_commit: "v1", raw_crash_report: "BUG" }),
    () => readTasks([path], undefined),
  ],
} as const;

function saved<Result>(content: string | Buffer, read: () => Promise<Result>) {
  writeFileSync(path, content);
  return read();
}

describe.each(Object.entries(KINDS))("a %s", (_, [text, read]) => {
  test.each([
    ["with a byte-order mark", `\uFEFF${text}`],
    ["with CRLF", text.replaceAll("\n", "\r\n")],
    ["with CR", text.replaceAll("\n", "\r")],
    ["without its final newline", text.slice(0, -1)],
    ["with all that Notepad does", `\uFEFF${text.slice(0, -1).replaceAll("\n", "\r\n")}`],
  ])("%s is read as the clean one", async (_, variant) => {
    expect(await saved<unknown>(variant, read)).toEqual(await saved<unknown>(text, read));
  });

  test.each([
    ["UTF-16", Buffer.from(`\uFEFF${text}`, "utf16le")],
    ["gzip", gzipSync(text)],
  ])("in %s is refused by that name", async (name, variant) => {
    await expect(saved<unknown>(variant, read)).rejects.toThrow(name);
  });
});

describe("a patch", () => {
  const mail = (encoding: string, body: string) =>
    "From: Example <example@example.org>\nSubject: [PATCH] a: return two\nContent-Type: text/plain; charset=utf-8\n" +
    `Content-Transfer-Encoding: ${encoding}\n\n${body}`;
  const body = `It was one.\n---\n${diff}-- \nExample\n`;
  const quoted = body.replaceAll("=", "=3D").replaceAll("\t", "=09").replace("ï", "=C3=\n=AF").replace(/ $/gm, "=20");

  test.each([
    ["as it is", diff],
    ["in git's colours", `${repository.git("diff", "--color=always", "HEAD~")}\n`],
    ["after a greeting", `Hi,\n\nplease try this.\n\n${diff}\nThanks\n`],
    ["in a mail", mail("8bit", body)],
    ["in quoted-printable", mail("quoted-printable", quoted).replaceAll("\n", "\r\n")],
    ["in base64", mail("base64", Buffer.from(body).toString("base64").replace(/.{76}/g, "$&\n"))],
  ])("%s makes the right tree", async (_, variant) => {
    expect(await saved(variant, applyPatch)).toMatchObject({ tree });
  });

  test.each([
    ["spaces for tabs", diff.replaceAll("\t", "        ")],
    ["no-break spaces", diff.replace("int a", "int\u00a0a")],
    ["padded lines", diff.replaceAll("\n", "  \n")],
  ])("with %s is told so", async (_, variant) => {
    expect(await saved(variant, applyPatch)).toEqual({ refusal: expect.stringContaining("tabs and spaces") });
  });

  test("for other code is not told so", async () => {
    const answer = await saved(diff.replace("int a = 1", "int b = 1"), applyPatch);
    expect(answer).toEqual({ refusal: expect.not.stringContaining("tabs and spaces") });
  });
});
