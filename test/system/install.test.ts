// One install takes minutes where SQLite has to be compiled, so a run makes one, with the node and npm on the PATH.
// It is of the last commit, from its git URL. INSTALL_FROM=pack installs this checkout's `npm pack` instead.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { packageFile } from "../../src/data/package-file.js";
import { temporaryFolder } from "../support/repository.js";

const checkout = dirname(packageFile("package.json"));
const manifest = JSON.parse(readFileSync(packageFile("package.json"), "utf8"));
const [folder, demo] = [temporaryFolder(), join(temporaryFolder(), "demo")];
const fromGit = process.env.INSTALL_FROM !== "pack" && existsSync(join(checkout, ".git"));
const modules = join(folder, "lib/node_modules");
const faultline = join(folder, "bin/faultline");

// Nothing of the npm that runs these tests may lead back to the checkout.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(npm_(package|lifecycle|config_(\w+_)?prefix)|NODE_(ENV|PATH))/.test(name),
);
const PATH = process.env
  .PATH!.split(":")
  .filter((entry) => !entry.includes("node_modules"))
  .join(":");
const env = { ...Object.fromEntries(inherited), PATH, FAULTLINE_HOME: join(demo, "home"), XDG_CONFIG_HOME: demo };

async function run(command: string, args: string[], cwd = folder) {
  return (await promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;
}

let demoOutput: string;
let megabytes: number;
beforeAll(async () => {
  if (!fromGit) await run("npm", ["pack", "--pack-destination", folder], checkout);
  const source = fromGit ? `git+${pathToFileURL(checkout)}` : `./faultline-${manifest.version}.tgz`;
  await run("npm", ["install", "--global", "--prefix", folder, "--prefer-offline", "--no-audit", source]);
  megabytes = Number.parseInt(await run("du", ["-s", "--block-size=1MB", modules]), 10);
  console.log(`${megabytes} MB on Node ${(await run("node", ["--version"])).trim()}`);
  demoOutput = await run("node", [join(modules, "faultline/examples/demo.mjs"), demo]);
});

test("it weighs less than 280 MB", () => {
  expect(megabytes).toBeLessThan(280);
});

test("it indexes the example, and fixes its crash with a patch that applies", async () => {
  expect(demoOutput).toContain("crash-gone");
  await run("git", ["apply", "--check", "fix.patch"], join(demo, "lru"));
  expect(await run(faultline, ["verify"])).toContain("lru: intact");
});

test("it searches by meaning", async () => {
  const answer = JSON.parse(await run(faultline, ["similar", "clear all hash slots at once", "--json"]));
  expect(answer).toMatchObject({ semantic: true, notes: [] });
  expect(answer.results.slice(0, 3)).toContainEqual(
    expect.objectContaining({ subject: expect.stringContaining("sweep") }),
  );
});

test("it serves the page, and answers its own exported client", async () => {
  const server = spawn(faultline, ["serve", "--port", "0", "--json"], { env, cwd: folder });
  onTestFinished(() => void server.kill());
  const [line] = await once(createInterface(server.stdout), "line");
  const { url } = JSON.parse(line);
  const page = await (await fetch(url)).text();
  const assets = [...page.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, path]) => new URL(path!, url));
  expect(assets.map(({ pathname }) => pathname)).toContain("/assets/main.js");
  for (const asset of assets) {
    const response = await fetch(asset);
    expect([response.status, response.headers.get("content-type")]).toEqual([200, expect.not.stringContaining("html")]);
  }

  const script = `import { createClient } from "faultline";
    const { results } = await createClient({ baseUrl: "${url}" }).query("def", { name: "drop_oldest" });
    console.log(results[0].path);`;
  expect(await run("node", ["--input-type=module", "--eval", script], dirname(modules))).toBe("cache.c\n");
});

test("each module finds the packages that it imports, and LanceDB's optional ones are not among them", async () => {
  const script = `import { readdirSync } from "node:fs";
    const entryPoint = /^(cli|web|node_modules)\\/|(worker|process)\\.js$/;
    for (const file of readdirSync("dist", { recursive: true })) {
      if (file.endsWith(".js") && !entryPoint.test(file)) await import("./dist/" + file);
    }`;
  await run("node", ["--input-type=module", "--eval", script], join(modules, "faultline"));
  const installed = join(modules, "faultline/node_modules");
  expect(
    ["@huggingface/tokenizers", "@huggingface/transformers"].map((name) => existsSync(join(installed, name))),
  ).toEqual([true, false]);
});
