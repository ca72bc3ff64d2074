// The share of a built kernel's text symbols that `def` resolves to their source, beside ctags.
// npx tsx bench/code/coverage.ts CHECKOUT BUILD_FOLDER --home HOME [--repo NAME] [--rev REV] [--misses] [--no-ctags]
// An answer counts only if it is code, in a file that kbuild read to make an object that defines the symbol.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { createEvidence } from "../../src/api/evidence.js";
import { def } from "../../src/contract/operations/symbols.js";
import { resolveHome } from "../../src/data/home.js";
import { readName } from "../../src/evidence/symbols/names.js";
import { INDEX_OPTIONS } from "../measure.js";
import { output } from "../processes.js";
import { textSymbols } from "./system-map.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { ...INDEX_OPTIONS, misses: { type: "boolean" }, "no-ctags": { type: "boolean" } },
});
const [checkout, build] = positionals.map((path) => resolve(path));
if (!checkout || !build) throw new Error("Usage: coverage.ts CHECKOUT BUILD_FOLDER --home HOME");

/** For each symbol, the inputs of each object that defines it, from nm and kbuild's own records. */
function inputsBySymbol(checkout: string, build: string): Map<string, Set<string>[]> {
  const inputs = new Map<string, Set<string>>();
  for (const object of readdirSync(build, { recursive: true, encoding: "utf8" })) {
    const record = join(build, dirname(object), `.${basename(object)}.cmd`);
    if (!object.endsWith(".o") || /^(tools|scripts|source)\/|\/boot\//.test(object) || !existsSync(record)) continue;
    const paths = readFileSync(record, "utf8").match(/\S+\.[chS](?=\s)/g) ?? [];
    inputs.set(object, new Set(paths.map((path) => relative(checkout, resolve(build, path)))));
  }
  const bySymbol = new Map<string, Set<string>[]>();
  const listing = output(build, ["nm", "--print-file-name", "--defined-only", "--quiet", ...inputs.keys()]);
  for (const [, object = "", name = ""] of listing.matchAll(/^(.+):\w+ [tTW] (\S+)$/gm)) {
    bySymbol.set(name, [...(bySymbol.get(name) ?? []), inputs.get(object) ?? new Set()]);
  }
  return bySymbol;
}

const inputs = inputsBySymbol(checkout, build);
const isSource = (symbol: string, path: string): boolean =>
  inputs.get(symbol)?.some((paths) => paths.has(path)) ?? false;
const symbols = textSymbols(join(build, "System.map"));
const report = (label: string, hits: number): void =>
  console.log(`${label}: ${hits} of ${symbols.length}, ${((100 * hits) / symbols.length).toFixed(2)}%`);

const evidence = createEvidence({ home: resolveHome(values.home) });
let [anywhere, first] = [0, 0];
for (const symbol of symbols) {
  const { results } = await evidence.ask("def", def.input.parse({ name: symbol, repo: values.repo, rev: values.rev }));
  // A static call's trampoline is made by the definition of its key.
  const rank = results.findIndex(
    ({ kind, madeBy, path }) =>
      (kind === "function" || kind === "tracepoint" || madeBy?.includes("STATIC_CALL")) && isSource(symbol, path),
  );
  if (rank >= 0) anywhere++;
  if (rank === 0) first++;
  else if (values.misses)
    console.log(rank < 0 ? "missed" : "not first", symbol, results[0]?.path ?? "", results[rank]?.path ?? "");
}
evidence.close();
report("def, on its first page", anywhere);
report("def, as its first result", first);
report("made by the linker, in no object", symbols.filter((symbol) => !inputs.has(symbol)).length);

if (!values["no-ctags"]) {
  // Only the files of the build, which loses ctags nothing: no other file could count.
  const files = new Set([...new Set([...inputs.values()].flat())].flatMap((paths) => [...paths]));
  const list = [...files].filter((path) => !path.startsWith("..") && existsSync(join(checkout, path))).join("\n");
  const tags = output(checkout, ["ctags", "-L", "-", "-f", "-", "--sort=no", "--excmd=number", "--fields=K"], list);
  const paths = new Map<string, string[]>();
  for (const [, name = "", path = ""] of tags.matchAll(/^(\S+)\t(\S+)\t\S+\t(?:function|label)$/gm)) {
    paths.set(name, [...(paths.get(name) ?? []), path]);
  }
  const found = symbols.filter((symbol) => paths.get(readName(symbol).name)?.some((path) => isSource(symbol, path)));
  report("ctags, with compiler suffixes removed for it", found.length);
}
