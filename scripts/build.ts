import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type BuildOptions, build, type Metafile, type Plugin } from "esbuild";
import { C_GRAMMAR_FILE } from "../src/parse/grammar-file.js";
import { licencesOf } from "./licences.js";
import { VENDORED, vendorPackages } from "./vendor.js";

const { dependencies, optionalDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
/** What an install brings for some platforms only, and what is in dist/node_modules. */
const NEVER_BUNDLED = [...Object.keys(optionalDependencies), ...VENDORED];
const GRAMMAR = "node_modules/tree-sitter-c/tree-sitter-c.wasm";

/** Small and loaded by every command. Other dependencies load from node_modules, when they are needed. */
const ALWAYS_LOADED = ["zod"];

/** The bundle loads packages with `require`, which would lose the default export of one that is only an ES module. */
function isBundled(name: string): boolean {
  const { type, exports = {} } = JSON.parse(readFileSync(`node_modules/${name}/package.json`, "utf8"));
  return ALWAYS_LOADED.includes(name) || (type === "module" && !JSON.stringify(exports).includes('"require"'));
}

/** zod exports its messages in fifty languages, and keeps them all reachable through `z`. */
const withoutLocales: Plugin = {
  name: "without-locales",
  setup(bundler) {
    bundler.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: "export {};" }));
  },
};

async function bundle(options: BuildOptions): Promise<Metafile> {
  return (await build({ ...options, bundle: true, metafile: true, logLevel: "warning" })).metafile;
}

/** Loading hundreds of modules one by one would take most of a lookup's time, so the command line is one file. */
async function bundleCommandLine(): Promise<Metafile> {
  const options: BuildOptions = { format: "cjs", platform: "node", target: "node20" };
  await bundle({ ...options, entryPoints: ["src/cli/launcher.ts"], outfile: "dist/cli/main.js" });
  // Node starts a CommonJS file sooner than a module.
  writeFileSync("dist/cli/package.json", '{ "type": "commonjs" }\n');
  return bundle({
    ...options,
    entryPoints: ["src/cli/main.ts"],
    // Two folders below the root, as `packageFile` expects.
    outfile: "dist/cli/bundle.js",
    external: [...Object.keys(dependencies).filter((name) => !isBundled(name)), ...NEVER_BUNDLED],
    plugins: [withoutLocales],
    // Less to read at each start. Names stay, for the stack of an error.
    minifyWhitespace: true,
    lineLimit: 120,
    // A script that the launcher compiles has neither `import()` nor `import.meta`.
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "bundleUrl" },
    banner: { js: '"use strict"; const bundleUrl = require("node:url").pathToFileURL(__filename).href;' },
  });
}

/**
 * As a dependency, LanceDB would install hundreds of megabytes of optional model runtimes that it never loads here. So
 * its JavaScript is bundled, and package.json names its native packages directly, at the same version.
 */
function bundleVectorProcess(): Promise<Metafile> {
  return bundle({
    entryPoints: ["src/data/index/vector-process.ts"],
    outfile: "dist/data/index/vector-process.js",
    format: "esm",
    platform: "node",
    target: "node20",
    external: ["@lancedb/lancedb-*", "*.node"],
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
  });
}

/** A server starts a thread whenever one is needed or was ended, and each would load every module anew. */
function bundleQueryWorker(): Promise<Metafile> {
  return bundle({
    entryPoints: ["src/api/query-worker.ts"],
    outfile: "dist/api/query-worker.js",
    format: "esm",
    platform: "node",
    target: "node20",
    external: [...Object.keys(dependencies).filter((name) => !ALWAYS_LOADED.includes(name)), ...NEVER_BUNDLED],
    plugins: [withoutLocales],
  });
}

/** V8 compiles a function when it is first called, so the bytecode is saved after a lookup in an empty home. */
function saveBytecode(): void {
  const lookup = `
    process.argv = ["node", "faultline", "def", "main", "--home", "dist/cli/empty"];
    const { script, bytecodeFile } = require("./dist/cli/main.js");
    process.on("exit", () => require("node:fs").writeFileSync(bytecodeFile, script.createCachedData()));`;
  spawnSync(process.execPath, ["--input-type=commonjs", "--eval", lookup]);
}

function bundleWebPage(): Promise<Metafile> {
  return bundle({
    entryPoints: ["main.tsx", "main.css", "index.html", "icon.svg"].map((file) => `src/web/${file}`),
    outdir: "dist/web",
    minify: true,
    format: "esm",
    loader: { ".html": "copy", ".svg": "copy" },
    plugins: [withoutLocales],
  });
}

rmSync("dist", { recursive: true, force: true });
execFileSync("tsc", ["-p", "tsconfig.build.json"], { stdio: "inherit" });
const bundles = await Promise.all([bundleCommandLine(), bundleQueryWorker(), bundleVectorProcess(), bundleWebPage()]);
const imported = bundles
  .flatMap(({ outputs }) => Object.values(outputs))
  .flatMap(({ imports }) => imports.map(({ path }) => path));
const vendored = await vendorPackages(imported, Object.keys(dependencies));
copyFileSync(GRAMMAR, C_GRAMMAR_FILE);
writeFileSync(
  "dist/LICENSES.md",
  licencesOf([GRAMMAR, ...vendored, ...bundles.flatMap(({ inputs }) => Object.keys(inputs))]),
);
saveBytecode();
