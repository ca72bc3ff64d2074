// Saves a small home in this version's formats as test/fixtures/formats/VERSION: the example's index with its vectors,
// the test model that made them, a run of `fix` with its case, and a job of the server.
// Run it for each release that changes a format, and never again.
//
//   npm run build && tsx scripts/save-format-fixture.ts
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startServer } from "../bench/start-server.js";
import { createClient } from "../src/contract/client.js";
import { packageFile } from "../src/data/package-file.js";
import { VERSION } from "../src/data/version.js";
import { MODEL_FILES } from "../test/semantic/tiny-model.js";

const fixture = packageFile(`test/fixtures/formats/${VERSION}`);
if (existsSync(fixture))
  throw new Error(`${fixture} exists, and a release's fixture never changes. Raise the version.`);

const MODEL = "example/concepts";
const folder = mkdtempSync(join(tmpdir(), "faultline-fixture-"));
const home = join(folder, "home");
const env = { ...process.env, HF_HUB_OFFLINE: "1", FAULTLINE_HOME: home };
const run = (script: string, ...args: string[]): unknown =>
  execFileSync(process.execPath, [packageFile(script), ...args], { env, stdio: "inherit" });

mkdirSync(join(home, "models", MODEL), { recursive: true });
for (const [name, bytes] of Object.entries(MODEL_FILES)) writeFileSync(join(home, "models", MODEL, name), bytes);
run("examples/demo.mjs", folder);
run("dist/cli/main.js", "index", "lru", "--only", "embeddings", "--embedding-model", MODEL);

const server = await startServer(home);
const { jobs } = createClient({ baseUrl: server.url });
const job = await jobs.start("index", { repo: "lru", only: ["code"] });
for await (const event of jobs.follow(job.id)) console.log(event);
await server.stop();
writeFileSync(join(home, "indexes/lru/repository-path"), "/nonexistent/lru");

const lasts = (path: string): boolean => !/(\.lock|-shm|-wal)$/.test(path);
for (const part of ["indexes", "models", "runs", "cases", "jobs.sqlite"]) {
  cpSync(join(home, part), join(fixture, part), { recursive: true, filter: lasts });
}
rmSync(folder, { recursive: true });
