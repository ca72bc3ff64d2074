// Installs the dependencies of a fresh clone, so that `npm start` and `npm test` need no step before them.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

// npm removes node_modules again if the install fails, so a later start tries anew.
if (!existsSync(`${root}node_modules`)) {
  console.error("Installing dependencies. Where SQLite has to be compiled, this takes a few minutes.");
  const { status } = spawnSync("npm", ["ci", "--include=dev", "--no-audit", "--no-fund"], {
    cwd: root,
    stdio: "inherit",
  });
  if (status !== 0) {
    console.error("`npm ci` failed. Without a prebuilt SQLite it needs python3, make and a C++ compiler.");
    process.exit(3);
  }
}

try {
  const { default: Database } = await import("better-sqlite3");
  new Database(":memory:").close();
} catch {
  console.error("better-sqlite3 is missing, or not built for this Node. Run `npm ci --ignore-scripts=false`.");
  process.exit(3);
}
