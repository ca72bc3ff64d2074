import { lutimes, mkdir, rm, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { basename, join } from "node:path";
import { EnvironmentError } from "../contract/errors.js";
import type { Supervision } from "../contract/progress.js";
import type { BaselineRequest } from "../contract/validation.js";
import type { AppliedPatch } from "./apply-patch.js";
import { digest } from "./cache/records.js";
import { acquireTree, cacheFolder, diskUsage, type Tree } from "./cache/trees.js";
import { compilerCache, evictTrees } from "./cache/upkeep.js";
import { chooseAccelerator } from "./kernel/accelerator.js";
import { kernelRig } from "./kernel/kernel-rig.js";
import { requireToolchain } from "./kernel/toolchain.js";
import type { Machine } from "./machine.js";
import type { ProcessResult } from "./process.js";
import { programRig } from "./program/program-rig.js";
import { firstError, knownWarnings } from "./review/diagnostics.js";
import type { Rig } from "./rig.js";
import type { Sources } from "./sources.js";
import { type Confinement, openWorkspace, type Workspace } from "./workspace.js";

/** One request's hold on a build tree, which it moves between the unpatched and the patched source. */
export interface Session {
  request: BaselineRequest;
  supervision: Supervision;
  rig: Rig;
  tree: Tree;
  /** Where this request's baseline is remembered. */
  baselinePath: string;
  /** Throws `broken-baseline` if it does not build. */
  buildUnpatched(): Promise<void>;
  /** Paths in the output are from the top of the tree. */
  buildPatched(patch: AppliedPatch): Promise<ProcessResult>;
  /** Keeps output for the user to read, and returns the file's path. */
  saveLog(text: string): Promise<string>;
}

export interface SessionSetup {
  machine: Machine;
  confinement: Confinement;
  request: BaselineRequest;
  sources: Sources;
  supervision: Supervision;
}

export async function withSession<Result>(
  setup: SessionSetup,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const { machine, confinement, request, sources, supervision } = setup;
  const { repo, commit, target } = request;
  const makeRig = await chooseRig(setup);
  // A tree that held sandboxed builds is never used outside the sandbox, since they could have planted anything in it.
  const recipe = target.kind === "kernel" ? [target.config, target.arch, target.makeArgs] : [repo, target.build];
  const key = digest(recipe, confinement.sandboxed, confinement.inheritsEnvironment);
  const label = `${basename(repo)}: ${target.kind === "kernel" ? `${target.arch} kernel` : target.build}`;
  const tree = await acquireTree(machine.home, { key, label, commit }, sources, supervision);
  try {
    const ccache = compilerCache(machine.home, confinement.sandboxed, machine.cacheBytes);
    await mkdir(ccache.folder, { recursive: true });
    const workspace = openWorkspace(tree.folder, ccache, confinement);
    let checkedOut = commit;
    const rig = makeRig(workspace, async () => {
      await rm(workspace.hostPath("src"), { recursive: true, force: true });
      await mkdir(workspace.hostPath("src"));
      await sources.checkout(tree.folder, checkedOut);
    });

    async function build(source: string, patched: string[]): Promise<ProcessResult & { changed: string[] }> {
      const changed = await sources.differences(tree.folder, source);
      const interrupted = tree.state.building;
      const stale = tree.state.stale && [...new Set([...tree.state.stale, ...changed, ...patched])];
      await tree.save({ stale, building: true });
      await sources.checkout(tree.folder, source);
      checkedOut = source;
      // The same patch twice must still be compiled twice, or its warnings would be missed.
      const now = new Date();
      await Promise.all(
        patched.map((path) => lutimes(join(workspace.hostPath("src"), path), now, now).catch(() => {})),
      );

      const result = await rig.build({ patched, stale, interrupted }, supervision);
      await tree.save({ stale: result.status === 0 ? [] : stale, building: result.status === null });
      return { ...result, changed, output: result.output.replaceAll(`${workspace.path("src")}/`, "") };
    }

    async function saveLog(text: string): Promise<string> {
      const path = join(tree.folder, "failure.log");
      await writeFile(path, text);
      return path;
    }

    async function buildUnpatched(): Promise<void> {
      supervision.onProgress?.({ stage: "build", message: `the unpatched tree at ${commit.slice(0, 12)}` });
      const moved = tree.state.commit !== commit;
      if (moved) await tree.save({ commit: null });
      const { status, output, changed } = await build(commit, []);
      if (moved) {
        const warnings = knownWarnings(tree.state.warnings, changed, output);
        await tree.save({ warnings, bytes: await diskUsage(tree.folder), commit: status === 0 ? commit : null });
        await evictTrees(machine.home, machine.cacheBytes);
      }
      if (status === 0) return;
      const hint = confinement.sandboxed ? "; the sandbox sees only the system and what you --expose" : "";
      throw new EnvironmentError(
        "broken-baseline",
        `The unpatched tree at ${commit.slice(0, 12)} does not build: ${firstError(output)}.`,
        `Read ${await saveLog(output)}${hint}.`,
      );
    }

    async function buildPatched(patch: AppliedPatch): Promise<ProcessResult> {
      // Only a commit that is known to build lets a failure or a warning be laid at the patch's door.
      if (tree.state.commit !== commit) await buildUnpatched();
      supervision.onProgress?.({ stage: "build", message: "the patched tree" });
      return build(
        patch.tree,
        patch.changes.map(({ path }) => path),
      );
    }

    const baselinePath = join(cacheFolder(machine.home), "baselines", `${digest(key, commit, rig.identity)}.json`);
    return await work({ request, supervision, rig, tree, baselinePath, buildUnpatched, buildPatched, saveLog });
  } finally {
    tree.release();
  }
}

type RigMaker = (workspace: Workspace, removeProducts: () => Promise<void>) => Rig;

async function chooseRig({ machine, confinement, request: { target, crash } }: SessionSetup): Promise<RigMaker> {
  const jobs = machine.jobs ?? availableParallelism();
  if (target.kind === "program")
    return (workspace, removeProducts) => programRig(workspace, { target, jobs, removeProducts });

  const toolchain = requireToolchain(target, confinement);
  const probe = machine.accel === "auto" && target.reproducer !== undefined;
  const forced = machine.accel === "kvm" ? "kvm" : "tcg";
  const accelerator = probe ? await chooseAccelerator(machine.home, target.arch) : forced;
  return (workspace) => kernelRig(workspace, { target, reported: crash, toolchain, accelerator, jobs });
}
