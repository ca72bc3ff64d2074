import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { EnvironmentError } from "../../contract/errors.js";
import type { Supervision } from "../../contract/progress.js";
import { git, tryGit } from "../../data/git/git.js";
import { findCommit } from "../../data/git/repository.js";
import { digest } from "../cache/records.js";
import { cacheFolder, waitForLock } from "../cache/trees.js";

/** Only these transports are allowed, since git's others can run a command that the URL names. */
const SAFE_TRANSPORTS = { GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh" };

/** Fetches one commit, without its history, into this machine's mirror of a repository. Returns the mirror's folder. */
export async function fetchCommit(
  home: string,
  url: string,
  commit: string,
  supervision: Supervision,
): Promise<string> {
  const name = `mirror-${digest(url)}`;
  const folder = join(cacheFolder(home), "mirrors", name);
  // The ref is written last, so its presence shows that the fetch completed.
  const ref = `refs/fetched/${commit}`;
  const lock = await waitForLock(home, name, supervision);
  try {
    await mkdir(folder, { recursive: true });
    // Not bare, since `safe.bareRepository` may forbid that.
    await git(folder, ["init", "-q", "--template=", `--object-format=${commit.length === 64 ? "sha256" : "sha1"}`]);
    if (await findCommit(folder, ref)) return folder;

    supervision.onProgress?.({ stage: "fetch", message: commit.slice(0, 12) });
    await rm(join(folder, ".git/shallow.lock"), { force: true });
    const fetch = ["fetch", "-q", "--depth=1", "--no-tags", "--end-of-options", url, `${commit}:${ref}`];
    const { ok, stderr } = await tryGit(folder, fetch, { env: SAFE_TRANSPORTS, signal: supervision.signal });
    if (ok) return folder;
    const reason = (stderr.split("\n")[0] ?? "").replace(/\/\/[^/@\s]*@/g, "//");
    throw new EnvironmentError(
      "unreachable",
      `${commit.slice(0, 12)} could not be fetched: ${reason}.`,
      "Push it, and give --remote a git URL that the workers can read.",
    );
  } finally {
    lock.release();
  }
}
