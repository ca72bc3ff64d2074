import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { build, type Plugin } from "esbuild";

/** Small and loaded by every command. The other dependencies stay in node_modules, and load when they are needed. */
const BUNDLED = ["commander", "zod"];

/** zod exports its messages in fifty languages, and keeps them all reachable through `z`. */
const withoutLocales: Plugin = {
  name: "without-locales",
  setup(bundler) {
    bundler.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: "export {};" }));
  },
};

/** Loading hundreds of modules one by one would take most of a lookup's time, so the command line is bundled. */
async function bundleCommandLine(): Promise<void> {
  const { dependencies, optionalDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  await build({
    entryPoints: ["src/cli/main.ts"],
    // Two folders below the root, as `packageFile` expects.
    outdir: "dist/cli",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    external: Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !BUNDLED.includes(name)),
    plugins: [withoutLocales],
    // commander is CommonJS, and requires Node's own modules.
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
    logLevel: "warning",
  });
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
