import { readdirSync, readFileSync } from "node:fs";
import type { Crash, Frame } from "../../../src/contract/crash.js";

const folder = new URL("../../fixtures/reports/", import.meta.url);
export const fixture = (name: string) => readFileSync(new URL(name, folder), "utf8");
export const fixturesIn = (path: string) => readdirSync(new URL(path, folder)).filter((name) => name.endsWith(".txt"));

/** The reports of `kinds/`, each with its reading. The README there gives the format. */
export const examples = fixturesIn("kinds/").flatMap((file) =>
  fixture(`kinds/${file}`)
    .split(/^@@ /m)
    .slice(1)
    .map((block) => {
      const [name, ...lines] = block.trimEnd().split("\n");
      const expected = lines.filter((line) => line.startsWith("@ ")).map((line) => line.slice(2));
      return { name: `${file}: ${name}`, expected, text: `${lines.slice(expected.length).join("\n")}\n` };
    }),
);

const showFrame = (frame: Frame) => (frame.line ? `${frame.function}:${frame.line}` : frame.function);

function showMachine({ release, architecture, taint, modules }: Crash) {
  const names = modules.map(({ name, outOfTree }) => (outOfTree ? `${name}(O)` : name));
  return [`machine: ${release} ${architecture} [${taint}]`, ...names].join(" ");
}

export const show = (crashes: Crash[], withMachine = false) =>
  crashes.flatMap((crash) => [
    `${crash.kind} | ${crash.title}`,
    ...(withMachine ? [showMachine(crash)] : []),
    ...crash.stacks.map(({ role, frames }) => `${role}: ${frames.map(showFrame).join(" ")}`),
  ]);
