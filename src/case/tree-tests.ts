import { constants } from "node:fs";
import { posix } from "node:path";
import { type GuestFile, type KernelTarget, type Target, takesTests } from "../contract/validation.js";
import { git, tryGit } from "../data/git/git.js";
import { readTreeFile } from "../data/git/tree-files.js";
import { KSELFTEST_MARK } from "../lab/kselftest.js";
import { quote } from "../lab/shell-quote.js";
import type { Case } from "./case.js";
import { requestOf } from "./target.js";

const SELFTESTS = "tools/testing/selftests";
const TEST_FOLDER = /(?:^|\/)(?:t|tests?|testes|testsuite)\//;
/** A word that occurs in more tests than this is too common to rank them, and is ignored. */
const MOST_FILES_WITH_A_WORD = 40;
/** A test that is named after a word counts as using it this often. */
const USES_OF_A_NAME = 10;
/** These kselftests need another architecture, or more than one file and a compiler. */
const NEEDS_MORE = /\/(?:powerpc|arm64|aarch64|riscv|s390x?|sparc64|ia64|kvm|bpf|rcutorture)\//;
const [MOST_CONSIDERED, MOST_SIBLINGS, SECONDS] = [10, 40, 30];
/** Every test makes these system calls, so they are not searched for. */
const EVERYDAY_CALL = /^(?:read|write|open|openat|close|exit|exit_group|clone|fork|execve|wait4|ioctl|mmap)$/;
const SYSTEM_CALL = /^_*(?:x64|ia32|arm64|se|do)_(?:compat_)?sys_(\w+)$/;

export interface TreeTest {
  path: string;
  target: Target;
}

type Reader = (path: string) => Promise<{ bytes: string; executable: boolean } | undefined>;

/**
 * Ranks tests by how often they use the words, with rare words counting most. A test also scores if it is named after
 * one of the words or of the `names`.
 */
async function rank(
  { clone }: Case,
  tests: string[],
  folders: string[],
  words: string[],
  names: string[],
): Promise<string[]> {
  if (tests.length === 0) return [];
  const search = ["grep", "-I", "-F", "-i", "-w", "-o", "-z", ...words.flatMap((word) => ["-e", word])];
  const found = words.length > 0 && (await tryGit(clone.repository, [...search, clone.commit, "--", ...folders]));
  const uses = new Map<string, number>();
  for (const use of (found ? found.stdout.toString() : "").replaceAll(`${clone.commit}:`, "").toLowerCase().split("\n"))
    uses.set(use, (uses.get(use) ?? 0) + 1);
  const scores = new Map<string, number>();
  for (const word of [...new Set([...words, ...names])].map((each) => each.toLowerCase())) {
    const isNamed = (path: string): boolean =>
      path
        .toLowerCase()
        .split(/[/_.-]/)
        .includes(word);
    const weightOf = (path: string): number =>
      (uses.get(`${path.toLowerCase()}\0${word}`) ?? 0) + (isNamed(path) ? USES_OF_A_NAME : 0);
    const using = tests.filter((path) => weightOf(path) > 0);
    for (const path of using.length <= MOST_FILES_WITH_A_WORD ? using : [])
      scores.set(path, (scores.get(path) ?? 0) + Math.log1p(weightOf(path)) / Math.sqrt(using.length));
  }
  return [...scores].sort((a, b) => b[1] - a[1]).map(([path]) => path);
}

/** A C file with its quoted includes inlined, so that it compiles like any reproducer and no Makefile has to run. */
async function withHeaders(read: Reader, path: string, seen = new Set<string>()): Promise<string | undefined> {
  if (seen.has(path)) return "";
  const text = (await read(path))?.bytes;
  if (text === undefined) return undefined;
  seen.add(path);
  const lines: string[] = [];
  for (const line of text.split("\n")) {
    const [, header] = /^\s*#\s*include\s*"(.+)"/.exec(line) ?? [];
    const folders = header ? [posix.dirname(path), SELFTESTS] : [];
    let included: string | undefined;
    for (const folder of folders) included ??= await withHeaders(read, posix.join(folder, header ?? ""), seen);
    lines.push(included ?? line);
  }
  return lines.join("\n");
}

async function inGuest(read: Reader, path: string, all: string[], target: KernelTarget): Promise<Target | undefined> {
  const mark = path.startsWith(SELFTESTS) ? KSELFTEST_MARK : "";
  if (path.endsWith(".c")) {
    const source = (await withHeaders(read, path)) ?? "";
    const reproducer = `/* ${mark} */\n#define _GNU_SOURCE\n${source}`;
    return /\bmain\s*\(/.test(source) ? { ...target, reproducer } : undefined;
  }
  if (!(await read(path))?.bytes.startsWith("#!")) return undefined;
  const siblings = all.filter((other) => posix.dirname(other) === posix.dirname(path) && !/\.[ch]$/.test(other));
  const files: GuestFile[] = [];
  for (const other of new Set([path, ...siblings.slice(0, MOST_SIBLINGS)])) {
    const data = Buffer.from((await read(other))?.bytes ?? "", "latin1").toString("base64");
    files.push({ path: posix.basename(other), mode: constants.S_IFREG | 0o755, data });
  }
  return { ...target, files, reproducer: `#!/bin/sh\n${mark}\nexec ./${quote(posix.basename(path))}\n` };
}

/** A test that reruns the KUnit suites in these files' folders, if the config builds KUnit. */
async function kunitTests({ clone }: Case, paths: string[], target: KernelTarget): Promise<TreeTest[]> {
  if (!/^CONFIG_KUNIT=[ym]/m.test(target.config)) return [];
  const folders = [...new Set(paths.map((path) => posix.dirname(path)))];
  const { stdout } = await tryGit(clone.repository, [
    "grep",
    "-l",
    "-z",
    "--max-depth=1",
    "^kunit_test_",
    clone.commit,
    "--",
    ...folders,
  ]);
  const suites = stdout.toString().replaceAll(`${clone.commit}:`, "").split("\0").filter(Boolean);
  const script = [
    "#!/bin/sh",
    ...suites.map((path) => `modprobe ${quote(posix.basename(path, ".c"))} 2>/dev/null`),
    'for suite in /sys/kernel/debug/kunit/*/run; do [ -e "$suite" ] && echo 1 >"$suite"; done',
    "! dmesg | grep -w 'not ok'\n",
  ];
  return suites.length > 0
    ? [{ path: `KUnit suites in ${folders.join(", ")}`, target: { ...target, reproducer: script.join("\n") } }]
    : [];
}

/**
 * The paths that the target can run as tests. A test folder also has a harness and expected output, so a program's
 * inputs are taken to be the files with the commonest extensions.
 */
function runnableBy(target: Target, paths: string[]): string[] {
  if (target.kind === "kernel") return paths.filter((path) => /\.(c|sh|ksh)$|\/[^.]+$/.test(path));
  const counts = new Map<string, number>();
  for (const ending of paths.map(posix.extname)) counts.set(ending, (counts.get(ending) ?? 0) + 1);
  const most = Math.max(...counts.values());
  return paths.filter((path) => !takesTests(target) || (counts.get(posix.extname(path)) ?? 0) >= most / 2);
}

/** The tree's own tests for some files and functions, the likeliest first, each as a target that runs it. */
export async function findTreeTests(current: Case, paths: string[], functions: string[]): Promise<TreeTest[]> {
  const { repository, commit } = current.clone;
  const given = requestOf(current).target;
  const target = { ...given, failAlloc: undefined, waitAt: undefined, seconds: given.seconds ?? SECONDS };
  const isLinux = target.kind === "kernel" && !target.prebuilt;
  const listing = await git(repository, [
    "ls-tree",
    "-r",
    "-z",
    "--name-only",
    commit,
    ...(isLinux ? [SELFTESTS] : []),
  ]);
  const all = listing.split("\0").filter((path) => path && (isLinux ? !NEEDS_MORE.test(path) : TEST_FOLDER.test(path)));
  const folders = isLinux ? [SELFTESTS] : [...new Set(all.map((path) => path.split("/", 1)[0] ?? ""))];

  const parts = isLinux
    ? functions.flatMap((name) => SYSTEM_CALL.exec(name)?.[1] ?? []).filter((call) => !EVERYDAY_CALL.test(call))
    : functions.flatMap((name) => [name, ...name.split("_")]);
  const stems = paths.filter((path) => !path.includes("/entry/")).map((path) => posix.parse(path).name);
  const words = [...new Set([...parts, ...(isLinux ? [] : stems)])].filter((word) => word.length > 2);
  const runnable = runnableBy(target, all);
  const ranked = await rank(current, runnable, folders, words, stems);
  // A small suite is quicker to run than to choose from.
  const chosen = [...new Set([...ranked, ...(runnable.length <= MOST_CONSIDERED ? runnable : [])])].slice(
    0,
    MOST_CONSIDERED,
  );

  const read: Reader = (path) => readTreeFile(repository, commit, path);
  async function targetOf(path: string): Promise<Target | undefined> {
    if (target.kind === "kernel") return inGuest(read, path, all, { ...target, files: undefined });
    const file = await read(path);
    if (file && takesTests(target)) return { ...target, input: Buffer.from(file.bytes, "latin1").toString("base64") };
    return file?.executable && file.bytes.startsWith("#!") ? { ...target, run: `./${quote(path)}` } : undefined;
  }
  const tests = isLinux ? await kunitTests(current, paths, { ...target, files: undefined }) : [];
  for (const path of chosen) {
    const own = await targetOf(path);
    if (own) tests.push({ path, target: own });
  }
  return tests;
}
