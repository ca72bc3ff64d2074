import { existsSync, statSync } from "node:fs";
import { cp, mkdir, readdir } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { CallerError } from "../contract/errors.js";
import type { GuestFile } from "../contract/validation.js";
import { runProcess } from "../data/process.js";
import { createScratchFolder } from "../data/scratch-folder.js";
import type { Reproducer } from "./read-reproducer.js";
import { firstError } from "./review/diagnostics.js";
import { quote } from "./shell-quote.js";

const SELFTESTS = /^(.*\/tools\/testing\/selftests)\/[^/]/;
/** Matches the helper scripts that a test may source from other folders of the suite. */
const SHARED_SCRIPT = /^kselftest\/|(?:lib|helpers?|common|defer)\w*\.sh$|^net\/lib\//;
const BUILD_SECONDS = 1800;

/** A kselftest that skips has tested nothing, so it must not pass for a clean run. */
export const SKIP_STATUS = 4;
export const KSELFTEST_MARK = "# kselftest";

export const isKselftest = (path: string): boolean => SELFTESTS.test(resolve(path));

/**
 * Builds one of the kernel's own tests with its Makefile, from the user's files and outside their tree. So the same
 * test runs on the unpatched and the patched kernel, even if the patch brings it.
 */
export async function buildKselftest(
  path: string,
  collect: (folder: string) => Promise<GuestFile[]>,
): Promise<Reproducer> {
  if (statSync(path).isDirectory())
    throw new CallerError("bad-reproducer", `${path} is a folder of kselftests.`, "Name one test's file in it.");
  const suite = SELFTESTS.exec(path)?.[1] ?? "";
  const folder = relative(suite, dirname(path));
  const program = basename(path, ".c");
  const scratch = await createScratchFolder("kselftest");
  try {
    const output = join(scratch.path, folder);
    await mkdir(output, { recursive: true });
    const scripts = (await readdir(suite, { recursive: true })).filter((name) => SHARED_SCRIPT.test(name));
    for (const name of scripts)
      await cp(join(suite, name), join(scratch.path, name), { recursive: true, dereference: true });
    await cp(dirname(path), output, {
      recursive: true,
      dereference: true,
      filter: (name) => existsSync(name) && !/\.[cho]$/.test(name),
    });

    // A script may use any of the folder's programs, so build them all, and go on past those that fail.
    const goal = path.endsWith(".c") ? [join(output, program)] : ["-k", "all"];
    const make = ["make", "-C", dirname(path), `OUTPUT=${output}`, ...goal];
    const built = await runProcess(make, { seconds: BUILD_SECONDS });
    if (!existsSync(join(output, program))) {
      const remedy = "If it needs this kernel's own headers, run `make headers` in its tree first.";
      throw new CallerError("bad-reproducer", `The kselftest does not build: ${firstError(built.output)}.`, remedy);
    }
    const reproducer = `#!/bin/sh\n${KSELFTEST_MARK}\ncd ./${quote(folder)} && exec ./${quote(program)}\n`;
    return { reproducer, files: await collect(scratch.path) };
  } finally {
    await scratch.remove();
  }
}
