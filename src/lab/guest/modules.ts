import { existsSync, lstatSync, readFileSync } from "node:fs";
import { mkdir, rm, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { EnvironmentError } from "../../contract/errors.js";
import { digest, readRecord, writeRecord } from "../cache/records.js";
import type { KernelProducts } from "../kernel/products.js";
import { firstError } from "../review/diagnostics.js";
import { quote } from "../shell-quote.js";
import { findTool, SYSTEM_FOLDERS, type Workspace } from "../workspace.js";
import { type Entry, file, hostFile } from "./cpio.js";

/** The index files that busybox's modprobe and kmod's modprobe read. */
const INDEXES = ["modules.dep", "modules.alias", "modules.devname", "modules.dep.bin", "modules.alias.bin"];

/** Makes the devices, such as /dev/fuse, whose first use loads their module. A distribution's udev does the same. */
export const MAKE_DEVICES = `grep -v '^#' /lib/modules/*/modules.devname | tr : ' ' | while read -r module name major minor; do
  mkdir -p "$(dirname /dev/$name)"; [ -e /dev/$name ] || mknod /dev/$name \${major%%[0-9]*} \${major#?} $minor
done`;

const installed = z.object({
  /** For each module, the version of the file that was copied, and a digest of its dependencies and aliases. */
  modules: z.record(z.string(), z.object({ version: z.string(), needs: z.string() })),
  indexed: z.string(),
});

export const moduleName = (path: string): string =>
  basename(path)
    .replace(/\.ko.*/, "")
    .replaceAll("-", "_");

interface Installation {
  workspace: Workspace;
  crossPrefix: string;
  readable: string[];
  signal: AbortSignal | undefined;
}

/** The guest's /lib/modules. Only what changed since the last call is copied, and depmod runs only if it must. */
export async function installModules(products: KernelProducts, installation: Installation): Promise<Entry[]> {
  const { workspace, crossPrefix, readable, signal } = installation;
  const root = join(workspace.hostPath("guest"), "modules");
  const inGuest = `lib/modules/${products.release}`;
  const folder = join(root, inGuest);
  const lists = [file(`${inGuest}/modules.builtin`, products.builtinModules)];
  // A module of the repository's replaces the kernel's own of that name.
  const sources = new Map(
    [...products.givenModules, ...products.modules].filter(existsSync).map((path) => [moduleName(path), path]),
  );
  if (sources.size === 0) return [...lists, file(`${inGuest}/modules.dep`, "")];

  async function run(script: string): Promise<void> {
    await rm(join(root, "script"), { force: true });
    await writeFile(join(root, "script"), script);
    const options = { readable, seconds: 3600, signal };
    const { status, output } = await workspace.run(["sh", "-e", "modules/script"], {
      cwd: "guest",
      writable: ["guest"],
      ...options,
    });
    if (status === 0) return;
    const remedy = "Check that kmod and binutils are installed, and zstd for modules that need it.";
    throw new EnvironmentError("tool-failed", `The modules could not be installed: ${firstError(output)}.`, remedy);
  }

  const recordPath = join(dirname(workspace.hostPath("guest")), `modules-${digest(products.release)}.json`);
  const before = (existsSync(folder) && (await readRecord(recordPath, installed))) || { modules: {}, indexed: "" };
  await rm(recordPath, { force: true });
  if (!before.indexed) await rm(root, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });

  const wanted = [...sources.values()].map((source) => {
    const { size, mtimeMs } = lstatSync(source);
    return { source, name: basename(source).replace(/\.zst$/, ""), version: `${source} ${size} ${mtimeMs}` };
  });
  const changed = wanted.filter(({ name, version }) => before.modules[name]?.version !== version);
  const dropped = Object.keys(before.modules).filter((name) => !wanted.some((module) => module.name === name));
  for (const name of [...dropped, ...changed.map((module) => module.name)])
    await rm(join(folder, name), { force: true });

  // A distribution's modules are stripped already, and must keep their signatures.
  const isReady = (source: string): boolean => source.startsWith("/lib/modules/") && !source.endsWith(".zst");
  for (const { source, name } of changed.filter((module) => isReady(module.source)))
    await symlink(source, join(folder, name));
  const copies = changed
    .filter(({ source }) => !isReady(source))
    .map(({ source, name }) => {
      const [from, to] = [source, join(folder, name)].map((path) => quote(workspace.inside(path)));
      return source.endsWith(".zst")
        ? `zstd -dq ${from} -o ${to}`
        : `${crossPrefix}strip --strip-debug ${from} -o ${to}`;
    });
  if (copies.length > 0) await run(copies.join("\n"));

  const needsOf = (name: string): string =>
    digest(readFileSync(join(folder, name), "latin1").match(/(?<=\0)(?:depends|alias)=[^\0]*/g));
  const modules = Object.fromEntries(
    wanted.map(({ source, name, version }) => {
      const known = before.modules[name];
      return [name, known?.version === version ? known : { version, needs: isReady(source) ? version : needsOf(name) }];
    }),
  );
  const indexed = digest(Object.entries(modules).map(([name, { needs }]) => [name, needs]));
  if (indexed !== before.indexed) {
    const depmod = findTool("depmod", SYSTEM_FOLDERS);
    if (!depmod) throw new EnvironmentError("missing-tool", "depmod was not found.", "Install it: apt install kmod.");
    await run(`${depmod} -b ${quote(workspace.inside(root))} ${quote(products.release)}`);
  }
  await writeRecord(recordPath, { modules, indexed });
  return [
    ...lists,
    ...[...Object.keys(modules), ...INDEXES].map((name) => hostFile(`${inGuest}/${name}`, join(folder, name))),
  ];
}
