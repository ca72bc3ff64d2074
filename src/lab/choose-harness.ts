import { availableParallelism } from "node:os";
import { describeConditions } from "../contract/experiments.js";
import { chooseAccelerator } from "./guest/accelerator.js";
import type { Harness } from "./harness.js";
import { openExternalModules } from "./kernel/external-modules.js";
import { withDebugInfo, withGuestOptions } from "./kernel/guest-options.js";
import { openKbuild } from "./kernel/kbuild.js";
import { kernelHarness } from "./kernel/kernel-harness.js";
import { findPrebuiltKernel } from "./kernel/prebuilt-kernel.js";
import { requireToolchain } from "./kernel/toolchain.js";
import { programHarness } from "./program/program-harness.js";
import type { SessionSetup } from "./session.js";
import type { Workspace } from "./workspace.js";

const OWN_BUILD = "The config has too little debug information for this, so the kernel has a second build with more.";

export interface HarnessChoice {
  /** Whatever decides how the source is built. Requests that agree on it share build trees. */
  recipe: unknown;
  /** The name shown in the list of cached build trees. */
  name: string;
  /** `removeProducts` puts the tree back to a bare checkout. */
  makeHarness(workspace: Workspace, removeProducts: () => Promise<void>): Harness;
}

/** Picks the harness, and checks that this machine can build and run the target before any build tree is locked. */
export async function chooseHarness(setup: SessionSetup): Promise<HarnessChoice> {
  const { machine, confinement, request, supervision } = setup;
  const { repo, target, crash } = request;
  const jobs = machine.jobs ?? availableParallelism();
  if (target.kind === "program") {
    return {
      recipe: [repo, target.build],
      name: target.build,
      makeHarness: (workspace, removeProducts) =>
        programHarness(workspace, { target, jobs, mayGainPrivileges: confinement.inheritsEnvironment, removeProducts }),
    };
  }

  const kernel = target.prebuilt && (await findPrebuiltKernel(target.prebuilt.kernel, target.arch, confinement));
  const toolchain = await requireToolchain(target, kernel?.config ?? target.config, confinement);
  for (const message of toolchain.notes) supervision.onProgress?.({ stage: "compiler", message });
  const probe = machine.accel === "auto" && target.reproducer !== undefined;
  const forced = machine.accel === "kvm" ? "kvm" : "tcg";
  const accelerator = probe ? await chooseAccelerator(machine.home, target.arch) : forced;
  const common = { reported: crash, toolchain, accelerator, confinement } as const;
  if (!kernel) {
    const usual = withGuestOptions(target);
    const needsLines = describeConditions(target).length > 0;
    const config = setup.needsTypes || needsLines ? withDebugInfo(usual, setup.needsTypes ?? false) : usual;
    if (config !== usual) toolchain.notes.push(OWN_BUILD);
    const configured = { ...target, config };
    return {
      recipe: [configured.config, target.arch, toolchain.makeArgs],
      name: `${target.arch} kernel`,
      makeHarness: (workspace) =>
        kernelHarness(workspace, openKbuild(workspace, configured, toolchain, jobs), { target, ...common }),
    };
  }
  return {
    recipe: [repo, target.prebuilt, toolchain.makeArgs],
    name: `module for ${kernel.release}`,
    makeHarness(workspace, removeProducts) {
      const build = openExternalModules(workspace, { target, kernel, toolchain, jobs, removeProducts });
      return kernelHarness(workspace, build, { target, ...common });
    },
  };
}
