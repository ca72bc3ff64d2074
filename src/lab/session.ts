import { lutimes, mkdir, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { EnvironmentError } from "../contract/errors.js";
import { describeConditions } from "../contract/experiments.js";
import type { Supervision } from "../contract/progress.js";
import type { BaselineRequest } from "../contract/validation.js";
import type { ProcessResult } from "../data/process.js";
import { Decoder } from "../debug/decode.js";
import { type Gdb, openGdb } from "../debug/gdb.js";
import type { RunTool } from "../debug/tools.js";
import { parseDiff } from "../parse/diff/parse-diff.js";
import type { AppliedPatch } from "./apply-patch.js";
import { digest } from "./cache/records.js";
import { acquireTree, cacheFolder, diskUsage, type Tree } from "./cache/trees.js";
import { compilerCache, evictTrees } from "./cache/upkeep.js";
import { chooseHarness } from "./choose-harness.js";
import { type Built, runUnderConditions } from "./conditions.js";
import type { BuildStep, Compiled, Harness } from "./harness.js";
import type { Machine } from "./machine.js";
import { type Binutils, openBinutils } from "./reach/binutils.js";
import { firstError, knownWarnings } from "./review/diagnostics.js";
import type { Sources } from "./sources.js";
import { type Confinement, openWorkspace } from "./workspace.js";

/** One request's exclusive use of a build tree, which it switches between the unpatched and the patched source. */
export interface Session {
  request: BaselineRequest;
  supervision: Supervision;
  harness: Harness;
  binutils: Binutils;
  /** Starts a gdb for `work`, and closes it afterwards. */
  withGdb<Result>(work: (gdb: Gdb) => Promise<Result>): Promise<Result>;
  /** A decoder for crashes of the last build. */
  decoder(): Decoder;
  /** The top of the source, as debug information names it. */
  top: string;
  tree: Tree;
  /** The file in which this request's baseline is cached. */
  baselinePath: string;
  /** Throws `broken-baseline` if it does not build. */
  buildUnpatched(): Promise<void>;
  /** Builds the patched source. Paths in the output are relative to the source root. */
  buildPatched(patch: AppliedPatch): Promise<ProcessResult>;
  /** Like `buildPatched`, but if possible compiles only the objects that the patch affects, and lists them. */
  compile(patch: AppliedPatch): Promise<ProcessResult & Partial<Compiled>>;
  /** Whether the last build was of this git tree object, and can be run as it is. */
  reuses(tree: string): Promise<boolean>;
  /** Builds any git tree object, without first checking that the unpatched commit builds. */
  buildTree(tree: string, patched: string[]): Promise<ProcessResult>;
  /** Keeps output for the user to read, and returns the file's path. */
  saveLog(text: string): Promise<string>;
}

export interface SessionSetup {
  machine: Machine;
  confinement: Confinement;
  request: BaselineRequest;
  sources: Sources;
  supervision: Supervision;
  /** Expressions are to be evaluated, so a kernel needs all its debug information. */
  needsTypes?: boolean;
}

export async function withSession<Result>(
  setup: SessionSetup,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const { machine, confinement, request, sources, supervision } = setup;
  const { repo, commit } = request;
  const { recipe, name, makeHarness } = await chooseHarness(setup);
  // A tree used for sandboxed builds is never used outside the sandbox, as they could have planted anything in it.
  const key = digest(recipe, confinement.sandboxed, confinement.inheritsEnvironment);
  const label = `${basename(repo)}: ${name}`;
  const tree = await acquireTree(machine.home, { key, label, commit }, sources, supervision);
  try {
    const ccache = compilerCache(machine.home, confinement.sandboxed, machine.cacheBytes);
    await mkdir(ccache.folder, { recursive: true });
    const workspace = openWorkspace(tree.folder, ccache, confinement);
    let checkedOut = commit;
    const harness = makeHarness(workspace, async () => {
      await rm(workspace.hostPath("src"), { recursive: true, force: true });
      await mkdir(workspace.hostPath("src"));
      await sources.checkout(tree.folder, checkedOut);
    });

    const stampOf = (source: string): string => digest(source, harness.reuse?.identity);
    async function reuses(source: string): Promise<boolean> {
      if (!harness.reuse || tree.state.built !== stampOf(source)) return false;
      await harness.reuse.adopt();
      checkedOut = source;
      return true;
    }

    const fromTop = (output: string): string => output.replaceAll(`${workspace.path("src")}/`, "");

    /** Puts the source in place, and records that what was built no longer matches it. */
    async function checkOut(source: string, patched: string[]): Promise<BuildStep & { changed: string[] }> {
      const changed = await sources.differences(tree.folder, source);
      const interrupted = tree.state.building;
      const stale = tree.state.stale && [...new Set([...tree.state.stale, ...changed, ...patched])];
      const addedOrDeleted = stale ? await sources.differences(tree.folder, source, "added-or-deleted") : [];
      const moved = [...new Set([...tree.state.moved, ...addedOrDeleted])];
      await tree.save({ stale, moved, built: null, building: true });
      await sources.checkout(tree.folder, source);
      checkedOut = source;
      // Touch the patched files, so that the same patch given twice is compiled again and its warnings are seen.
      const now = new Date();
      await Promise.all(
        patched.map((path) => lutimes(join(workspace.hostPath("src"), path), now, now).catch(() => {})),
      );
      return { patched, stale, moved, interrupted, changed };
    }

    async function build(source: string, patched: string[]): Promise<ProcessResult & { changed: string[] }> {
      const { changed, ...step } = await checkOut(source, patched);
      const result = await harness.build(step, supervision);
      await tree.save({
        ...(result.status === 0 && { stale: [], moved: [], built: stampOf(source) }),
        building: result.status === null,
      });
      return { ...result, changed, output: fromTop(result.output) };
    }

    async function saveLog(text: string): Promise<string> {
      const path = join(tree.folder, "failure.log");
      await writeFile(path, text);
      return path;
    }

    async function buildUnpatched(): Promise<void> {
      if (tree.state.commit === commit && (await reuses(commit))) return;
      supervision.onProgress?.({ stage: "build", message: `the tree at ${commit.slice(0, 12)}` });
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
      // A failure or a warning can be blamed on the patch only if the unpatched commit is known to build.
      if (tree.state.commit !== commit) await buildUnpatched();
      return buildTree(
        patch.tree,
        patch.changes.map(({ path }) => path),
      );
    }

    async function compile(patch: AppliedPatch): Promise<ProcessResult & Partial<Compiled>> {
      if (!harness.compile) return buildPatched(patch);
      if (tree.state.commit !== commit) await buildUnpatched();
      const paths = patch.changes.map(({ path }) => path);
      const { interrupted } = await checkOut(patch.tree, paths);
      await tree.save({ building: interrupted });
      const compiled = await harness.compile(paths, supervision);
      return compiled ? { ...compiled, output: fromTop(compiled.output) } : buildPatched(patch);
    }

    async function buildTree(source: string, patched: string[]): Promise<ProcessResult> {
      supervision.onProgress?.({ stage: "build", message: "the patched tree" });
      const result = await build(source, patched);
      // The next unpatched build will not recompile these objects, so record their warnings or a patch gets the blame.
      if (tree.state.commit !== commit) {
        const warnings = knownWarnings(knownWarnings(tree.state.warnings, result.changed, result.output), patched, "");
        await tree.save({ warnings, commit: null });
      }
      if (tree.state.bytes === 0) await tree.save({ bytes: await diskUsage(tree.folder) });
      return result;
    }

    const reported = request.crash && [request.crash.kind, request.crash.headline, request.crash.stacks];
    const baselinePath = join(
      cacheFolder(machine.home),
      "baselines",
      `${digest(key, commit, harness.identity, reported)}.json`,
    );
    const binutils = openBinutils(workspace, harness.crossPrefix, supervision.signal);
    const builds = { reuses, buildUnpatched, buildPatched, buildTree, compile };
    const runTool: RunTool = (argv, options) =>
      workspace.run(argv, {
        signal: supervision.signal,
        ...options,
        cwd: "src",
        writable: [],
        readable: harness.readable,
      });
    const decoder = (): Decoder =>
      new Decoder(runTool, async (name) => harness.binariesNamed(name), workspace.path("src"));
    async function withGdb<Value>(use: (gdb: Gdb) => Promise<Value>): Promise<Value> {
      const gdb = await openGdb(runTool, harness.crossPrefix ? "gdb-multiarch" : "gdb");
      return use(gdb).finally(gdb.close);
    }
    const built = (): Built => ({
      source: checkedOut,
      changes: () => sources.diff(commit, checkedOut).then((diff) => (diff ? parseDiff(diff) : [])),
    });
    const hasConditions = describeConditions(request.target).length > 0;
    const session: Session = {
      ...{
        request,
        supervision,
        binutils,
        withGdb,
        decoder,
        top: workspace.path("src"),
        tree,
        baselinePath,
        saveLog,
        ...builds,
      },
      harness: hasConditions ? { ...harness, run: runUnderConditions(harness, () => session, built) } : harness,
    };
    return await work(session);
  } finally {
    tree.release();
  }
}
