import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createRepository, type Files } from "../support/repository.js";

const TARBALL = "/usr/src/linux-source-6.1.tar.xz";
/** Three quarters of Linux is code that the test's config never builds. Its Kconfig and Makefiles must stay. */
const UNUSED = ["Documentation", "arch", "drivers", "fs/*", "net", "samples", "sound", "tools"];
const USED = [
  "arch/x86",
  ...["base", "char", "clocksource", "cpufreq", "firmware", "misc", "pci", "rtc", "thermal", "tty", "video"].map(
    (name) => `drivers/${name}`,
  ),
  ...["debugfs", "devpts", "kernfs", "notify", "proc", "ramfs", "sysfs", "tracefs"].map((name) => `fs/${name}`),
  ...["arch", "build", "include", "lib", "objtool", "scripts"].map((name) => `tools/${name}`),
];

export const SOUND_LINE = "\tpipe->ring_size = nr_slots;\n";
export const FAULTY_LINES = `\tif (nr_slots > pipe->ring_size)\n\t${SOUND_LINE}`;

/** Debian's Linux 6.1, then a commit after which a shrunk pipe keeps its old size, then harmless ones. */
export function createLinuxTree() {
  const repository = createRepository("linux");
  const { git, path } = repository;
  const biggest = "--exclude=*/drivers/gpu/*.[ch]";
  execFileSync("tar", ["-xf", TARBALL, "-C", path, "--strip-components=1", biggest]);
  // Files over this size go straight into one pack.
  const add = (...paths: string[]) =>
    git("-c", "core.bigFileThreshold=1", "-c", "core.compression=1", "add", "-f", ...paths);
  add(".", ...UNUSED.map((folder) => `:(exclude,glob)${folder}/**`));
  add(...USED, "*/Kconfig*", "*/Makefile*", "*/Kbuild*");
  git("-c", "gc.auto=0", "commit", "-qm", "Import Linux 6.1");

  const read = (file: string) => readFileSync(join(path, file), "utf8");
  function commit(subject: string, file: string, text: string) {
    repository.write({ [file]: text });
    git("commit", "-qm", subject, file);
    return git("rev-parse", "HEAD");
  }
  const faulty = read("fs/pipe.c").replace(SOUND_LINE, FAULTY_LINES);
  const culprit = commit("pipe: only publish the ring size when it grows", "fs/pipe.c", faulty);
  for (const file of ["fs/pipe.c", "fs/read_write.c", "fs/fcntl.c", "mm/slub.c"]) {
    commit(`Mark the end of ${file}`, file, `${read(file)}\n/* End of ${file}. */\n`);
  }

  // `git` trims its output, and a diff may end in a blank line of context.
  const diffOf = (what: string) => execFileSync("git", ["diff", what], { cwd: path, encoding: "utf8" });

  /** A patch that replaces text in one file. */
  function patch(file: string, from: string, to: string) {
    if (!read(file).includes(from)) throw new Error(`${file} does not hold ${from}`);
    repository.write({ [file]: read(file).replace(from, to) });
    const text = diffOf(file);
    git("checkout", "-q", file);
    return text;
  }

  /** A patch that adds or deletes whole files. */
  function diff(files: Files) {
    repository.write(files);
    git("add", "-f", "--", ...Object.keys(files));
    const text = diffOf("--cached");
    git("reset", "-q", "--hard");
    return text;
  }
  return { path, git, culprit, patch, diff };
}
