import { availableParallelism } from "node:os";
import { describeConditions } from "../contract/experiments.js";
import { chooseAccelerator } from "./guest/accelerator.js";
import { openExternalModules } from "./kernel/external-modules.js";
import { withDebugInfo, withGuestOptions } from "./kernel/guest-options.js";
import { openKbuild } from "./kernel/kbuild.js";
import { kernelRig } from "./kernel/kernel-rig.js";
import { findPrebuiltKernel } from "./kernel/prebuilt-kernel.js";
import { requireToolchain } from "./kernel/toolchain.js";
import { programRig } from "./program/program-rig.js";
import type { Rig } from "./rig.js";
import type { SessionSetup } from "./session.js";
import type { Workspace } from "./workspace.js";

const OWN_BUILD = "The config has too little debug information for this, so the kernel has a second build with more.";

export interface RigChoice {
  /** Whatever decides how the source is built. Requests that agree on it share build trees. */
  recipe: unknown;
  /** For the list of trees. */
  name: string;
  /** `removeProducts` puts the tree back to a bare checkout. */
  makeRig(workspace: Workspace, removeProducts: () => Promise<void>): Rig;
}

/** Checks that this machine can build and run the target, before any tree is taken. */
export async function chooseRig(setup: SessionSetup): Promise<RigChoice> {
  const { machine, confinement, request, supervision } = setup;
  const { repo, target, crash } = request;
  const jobs = machine.jobs ?? availableParallelism();
  if (target.kind === "program") {
    return {
      recipe: [repo, target.build],
      name: target.build,
      makeRig: (workspace, removeProducts) =>
        programRig(workspace, { target, jobs, mayGainPrivileges: confinement.inheritsEnvironment, removeProducts }),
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
      makeRig: (workspace) =>
        kernelRig(workspace, openKbuild(workspace, configured, toolchain, jobs), { target, ...common }),
    };
  }
  return {
    recipe: [repo, target.prebuilt, toolchain.makeArgs],
    name: `module for ${kernel.release}`,
    makeRig(workspace, removeProducts) {
      const build = openExternalModules(workspace, { target, kernel, toolchain, jobs, removeProducts });
      return kernelRig(workspace, build, { target, ...common });
    },
  };
}
