// Takes the example project from a crash to a validated patch, with the commands that a user would type.
// Usage: node examples/demo.mjs [FOLDER]
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

// With wide address randomisation, older AddressSanitizer runtimes die at random in a position-independent program.
const BUILD = `cc -g -fsanitize=address${process.platform === "linux" ? " -no-pie" : ""} -o lru *.c`;
const RUN = "./lru < session.txt";

const shipped = (path) => fileURLToPath(new URL(path, import.meta.url));
const cli = shipped("../dist/cli/main.js");
const folder = process.argv[2] ? resolve(process.argv[2]) : mkdtempSync(join(tmpdir(), "faultline-demo-"));
const project = join(folder, "lru");
const home = join(folder, "home");

// The user's own git settings, models and targets stay out of it.
const inherited = Object.entries(process.env).filter(([name]) => !/^(GIT_|ASAN_OPTIONS$)/.test(name));
const env = { ...Object.fromEntries(inherited), GIT_CONFIG_GLOBAL: "/dev/null", FAULTLINE_HOME: home };

function stop(message, code = 3) {
  console.error(message);
  process.exit(code);
}

function run(command, args, options = {}) {
  const result = spawnSync(command, args, { cwd: project, env, encoding: "utf8", ...options });
  if (result.error?.code === "ENOENT") stop(`${command} was not found. Install it: apt install ${command}.`);
  return result;
}

function git(...args) {
  const identity = ["-c", "user.name=Example", "-c", "user.email=example@example.org"];
  const { status, stdout, stderr } = run("git", [...identity, ...args]);
  if (status !== 0) stop(`git ${args[0]} failed in ${project}: ${stderr.trim()}`);
  return stdout;
}

function faultline(...args) {
  console.log(`$ faultline ${args.map((word) => (/[ <*]/.test(word) ? `'${word}'` : word)).join(" ")}`);
  const { status } = run(process.execPath, [cli, ...args], { stdio: "inherit" });
  if (status !== 0) stop(`The example stopped at \`faultline ${args[0]}\`.`, status ?? 3);
}

const step = (title) => console.log(`\n== ${title}\n`);

step(`A small C project with a history, in ${project}`);
if (!mkdirSync(project, { recursive: true })) stop(`${project} exists. Give an empty folder.`, 2);
git("init", "--quiet", "--initial-branch=main");
git("am", "--quiet", "--committer-date-is-author-date", shipped("lru.mbox"));
console.log(git("log", "--format=%h %as %s").trimEnd());

step("Built with AddressSanitizer, it crashes");
const built = run("sh", ["-c", BUILD]);
if (built.status !== 0) {
  const reason = built.stderr.trim().split("\n")[0];
  stop(`The example does not build (${reason}). Install a C compiler with AddressSanitizer: apt install gcc.`);
}
const { stderr: report } = run("sh", ["-c", RUN]);
if (!report.includes("heap-use-after-free")) stop(`AddressSanitizer does not work here: ${report.slice(0, 300)}`);
writeFileSync(join(project, "crash.txt"), report);
console.log(`$ ${BUILD}\n$ ${RUN} 2> crash.txt\n${report.match(/^SUMMARY.*/m)?.[0]}`);

step("Index the code and its history");
faultline("index", ".");

step("Rank the suspects");
faultline("triage", "crash.txt");

step("Find a patch in history, and validate it");
faultline("fix", "crash.txt", "--model", "none", "--build", BUILD, "--run", RUN, "--output", "fix.patch");

step("On your own tree");
console.log(`The patch is ${join(project, "fix.patch")}, ready for \`git am\`.
After \`npm link\`, \`faultline\` is on your path:

  faultline index ~/src/linux --rev v6.1
  faultline triage oops.txt
  faultline fix oops.txt --config .config --repro repro.c                 a kernel, from history
  faultline fix asan.txt --build 'make' --run './prog input'              a program
  OPENAI_API_KEY=... faultline fix oops.txt --model MODEL ...             with a model
  faultline serve                                                         the API and the web page
  faultline doctor                                                        what this machine lacks`);
