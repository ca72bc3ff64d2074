import { availableParallelism } from "node:os";
import { chooseAccelerator } from "./guest/accelerator.js";
import { openExternalModules } from "./kernel/external-modules.js";
import { withGuestOptions } from "./kernel/guest-options.js";
import { openKbuild } from "./kernel/kbuild.js";
import { kernelRig } from "./kernel/kernel-rig.js";
import { findPrebuiltKernel } from "./kernel/prebuilt-kernel.js";
import { requireToolchain } from "./kernel/toolchain.js";
import { programRig } from "./program/program-rig.js";
import type { Rig } from "./rig.js";
import type { SessionSetup } from "./session.js";
import type { Workspace } from "./workspace.js";

export interface RigChoice {
  /** Whatever decides how the source is built. Requests that agree on it share build trees. */
  recipe: unknown;
  /** For the list of trees. */
  name: string;
  /** `removeProducts` puts the tree back to a bare checkout. */
  makeRig(workspace: Workspace, removeProducts: () => Promise<void>): Rig;
}

/** Checks that this machine can build and run the target, before any tree is taken. */
export async function chooseRig({ machine, confinement, request, supervision }: SessionSetup): Promise<RigChoice> {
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
  const setup = { reported: crash, toolchain, accelerator, confinement } as const;
  if (!kernel) {
    const configured = { ...target, config: withGuestOptions(target) };
    return {
      recipe: [configured.config, target.arch, toolchain.makeArgs],
      name: `${target.arch} kernel`,
      makeRig: (workspace) =>
        kernelRig(workspace, openKbuild(workspace, configured, toolchain, jobs), { target, ...setup }),
    };
  }
  return {
    recipe: [repo, target.prebuilt, toolchain.makeArgs],
    name: `module for ${kernel.release}`,
    makeRig(workspace, removeProducts) {
      const build = openExternalModules(workspace, { target, kernel, toolchain, jobs, removeProducts });
      return kernelRig(workspace, build, { target, ...setup });
    },
  };
}
