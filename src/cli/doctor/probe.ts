import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runProcess } from "../../data/process.js";
import { searchPath } from "../../lab/workspace.js";

export const userFolders = (): string[] => searchPath({ sandboxed: false, expose: [] });

/** Builds a small C program in a folder that is then removed. `status` is its exit status, if it was run. */
export async function compileProbe(
  text: string,
  flags: string[],
  goal: "build" | "run",
): Promise<{ built: boolean; status: number | null }> {
  const folder = await mkdtemp(join(tmpdir(), "faultline-doctor-"));
  try {
    const [source, program] = [join(folder, "probe.c"), join(folder, "probe")];
    await writeFile(source, text);
    const built = (await runProcess(["cc", "-o", program, source, ...flags], { seconds: 60 })).status === 0;
    return { built, status: built && goal === "run" ? (await runProcess([program], { seconds: 60 })).status : null };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
