import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { packageFile } from "../../src/data/package-file.js";

const FOLDER = packageFile("bench/judge/faults");

const common = { fault: z.string(), aside: z.boolean(), flaky: z.boolean() };
const description = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("program"), build: z.string(), run: z.string(), ...common }),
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
