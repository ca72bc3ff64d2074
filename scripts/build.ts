import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { type BuildOptions, build, type Plugin } from "esbuild";

/** Small and loaded by every command. The other dependencies stay in node_modules, and load when they are needed. */
const ALWAYS_LOADED = ["commander", "zod"];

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

/** Loading hundreds of modules one by one would take most of a lookup's time, so the command line is one file. */
async function bundleCommandLine(): Promise<void> {
  const { dependencies, optionalDependencies = {} } = JSON.parse(readFileSync("package.json", "utf8"));
  const options: BuildOptions = {
    bundle: true,
    format: "cjs",
    platform: "node",
    target: "node20",
    logLevel: "warning",
  };
  await build({ ...options, entryPoints: ["src/cli/launcher.ts"], outfile: "dist/cli/main.js" });
  await build({
    ...options,
    entryPoints: ["src/cli/main.ts"],
    // Two folders below the root, as `packageFile` expects.
    outfile: "dist/cli/bundle.js",
    external: [...Object.keys(dependencies).filter((name) => !isBundled(name)), ...Object.keys(optionalDependencies)],
    plugins: [withoutLocales],
    // A script that the launcher compiles has neither `import()` nor `import.meta`.
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "bundleUrl" },
    banner: { js: '"use strict"; const bundleUrl = require("node:url").pathToFileURL(__filename).href;' },
  });
  // Node starts a CommonJS file sooner than a module.
  writeFileSync("dist/cli/package.json", '{ "type": "commonjs" }\n');
}

/** V8 compiles a function when it is first called, so the bytecode is saved after a lookup in an empty home. */
function saveBytecode(): void {
  const lookup = `
    process.argv = ["node", "faultline", "def", "main", "--home", "dist/cli/empty"];
    const { script, bytecodeFile } = require("./dist/cli/main.js");
    process.on("exit", () => require("node:fs").writeFileSync(bytecodeFile, script.createCachedData()));`;
  spawnSync(process.execPath, ["--input-type=commonjs", "--eval", lookup]);
}

async function bundleWebPage(): Promise<void> {
  await build({
    entryPoints: ["main.tsx", "main.css", "index.html", "icon.svg"].map((file) => `src/web/${file}`),
    outdir: "dist/web",
    bundle: true,
    minify: true,
    format: "esm",
    loader: { ".html": "copy", ".svg": "copy" },
    plugins: [withoutLocales],
    logLevel: "warning",
  });
}

rmSync("dist/cli", { recursive: true, force: true });
execFileSync("tsc", ["-p", "tsconfig.build.json"], { stdio: "inherit" });
await Promise.all([bundleCommandLine(), bundleWebPage()]);
saveBytecode();
