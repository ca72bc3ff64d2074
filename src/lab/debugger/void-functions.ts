import { EnvironmentError } from "../../contract/errors.js";
import { gdbPath } from "../../debug/gdb.js";
import type { Hit } from "../harness.js";
import type { Session } from "../session.js";

/** Drops the returns of void functions, whose result register contains only a leftover value. */
export async function withResults(session: Session, returns: Hit[]): Promise<Hit[]> {
  const names = [...new Set(returns.map(({ key }) => key))].filter((name) => /^\w+$/.test(name));
  const isVoid = new Set<string>();
  const asking = async (): Promise<void> => {
    const binaries = await session.harness.binariesWith(names);
    await session.withGdb(async (gdb) => {
      for (const { path } of binaries) {
        await gdb.ask(`file ${gdbPath(path)}`);
        for (const name of names) if ((await gdb.ask(`whatis ${name}`)).startsWith("type = void (")) isVoid.add(name);
      }
    });
  };
  // A verdict must not depend on gdb, so if gdb is missing or fails, the returns are kept.
  if (names.length > 0)
    await asking().catch((error) => (error instanceof EnvironmentError ? undefined : Promise.reject(error)));
  return returns.filter(({ key }) => !isVoid.has(key));
}
