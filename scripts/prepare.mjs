// npm runs this before it packs or links the package, and twice when it installs it from a git URL: at the end of an
// inner `npm install` in a temporary clone, and again before it packs that clone.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

function npm(...args) {
  // What made the outer command global must not reach this one.
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_config_(global|location)$/i.test(name));
  const { status } = spawnSync("npm", args, { stdio: "inherit", env: Object.fromEntries(inherited) });
  if (status !== 0) process.exit(status ?? 1);
}

// The inner install inherits `--global`. So it installs no dependency, and instead links the temporary clone into
// the very folder that the outer one is about to fill. `bundleDependencies` in package.json makes the outer one wait
// for this before it unpacks anything else there.
const target = join(
  process.env.npm_config_global_prefix ?? "/",
  "lib/node_modules",
  process.env.npm_package_name ?? "",
);
const isInner = process.env._PACOTE_NO_PREPARE_ !== undefined;
if (isInner && existsSync(target) && realpathSync(target) === realpathSync(".")) {
  unlinkSync(target);
  mkdirSync(target);
  // Building needs no native module, so SQLite is not compiled for it.
  npm("ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
} else {
  npm("run", "--silent", "build");
}
