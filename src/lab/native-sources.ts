import { readdirSync, readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { packageFile } from "../data/package-file.js";
import { digest } from "./cache/records.js";
import type { Workspace } from "./workspace.js";

type NativeProgram = "guest" | "tracer";

/** The files of one of Faultline's own C programs, as name and text. */
export function nativeSources(program: NativeProgram): [string, string][] {
  const folder = packageFile(program);
  return readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]);
}

/** Copies a program's sources to where the sandbox can compile them. `stamp` is a digest of their contents. */
export async function copySources(
  workspace: Workspace,
  program: NativeProgram,
): Promise<{ folder: string; sources: string[]; stamp: string }> {
  const files = nativeSources(program);
  const folder = join(workspace.hostPath("guest"), `${program}-source`);
  await mkdir(folder, { recursive: true });
  await Promise.all(files.map(([name, text]) => writeFile(join(folder, name), text)));
  const sources = files.filter(([name]) => name.endsWith(".c")).map(([name]) => workspace.inside(join(folder, name)));
  return { folder, sources, stamp: digest(files) };
}
