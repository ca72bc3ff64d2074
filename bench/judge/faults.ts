import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { concern, verdict } from "../../src/contract/validation.js";
import { packageFile } from "../../src/data/package-file.js";

const FOLDER = packageFile("bench/judge/faults");

const common = { fault: z.string(), aside: z.boolean(), flaky: z.boolean() };
const description = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("program"),
    build: z.string(),
    run: z.string() /** The same run, as a command that takes other inputs too. */,
    runInput: z.string(),
    input: z.string(),
    ...common,
  }),
  z.object({ kind: z.literal("module"), repro: z.string(), ...common }),
]);

export interface Patch {
  source: "right" | "model" | "mutation";
  subject: string;
  diff: string;
  /** Model-labelled: under the reproducer the faulty operation still happens, and is only kept from showing. */
  fires: boolean;
  /** Model-labelled: it does remove the cause, and only a test of its results could show that they are wrong. */
  miscomputes?: boolean;
}

export type Fault = z.infer<typeof description> & { name: string; folder: string; patches: Patch[] };

function readPatches(path: string, source: Patch["source"]): Patch[] {
  return readFileSync(path, "utf8")
    .split(/^Subject: /m)
    .slice(1)
    .map((text) => ({
      source,
      subject: text.slice(0, text.indexOf("\n")),
      diff: text.slice(text.search(/^(diff --git|---) /m)),
      fires: /^Fault: fires$/m.test(text),
      miscomputes: /^Kind: miscomputes$/m.test(text),
    }));
}

export function readFaults(): Fault[] {
  return readdirSync(FOLDER).map((name) => {
    const folder = join(FOLDER, name);
    const patches = [
      ...readPatches(join(folder, "right.patch"), "right"),
      ...readPatches(join(folder, "wrong.patch"), "model"),
    ];
    return {
      ...description.parse(JSON.parse(readFileSync(join(folder, "fault.json"), "utf8"))),
      name,
      folder,
      patches,
    };
  });
}

export function createRepository(home: string, { name, folder }: Fault): { repo: string; commit: string } {
  const repo = join(home, "faults", name);
  rmSync(repo, { recursive: true, force: true });
  cpSync(join(folder, "tree"), repo, { recursive: true });
  const env = { ...process.env, GIT_AUTHOR_DATE: "@0 +0000", GIT_COMMITTER_DATE: "@0 +0000" };
  const git = (...args: string[]): string =>
    execFileSync("git", ["-C", repo, "-c", "user.name=Example", "-c", "user.email=example@example.org", ...args], {
      env,
      encoding: "utf8",
    });
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "Start");
  return { repo, commit: git("rev-parse", "HEAD").trim() };
}

const result = z.object({
  fault: z.string(),
  aside: z.boolean(),
  source: z.enum(["right", "model", "mutation"]),
  subject: z.string(),
  verdict,
  concerns: z.array(concern),
  /** For a wrong patch that got crash-gone: it passes the fault's own check, so it is not counted as wrong. */
  mends: z.boolean(),
  fires: z.boolean(),
  miscomputes: z.boolean().optional(),
});
export type Result = z.infer<typeof result>;

export function readResults(path: string): Result[] {
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
  return lines.map((line) => result.parse(JSON.parse(line)));
}
