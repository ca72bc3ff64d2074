import { type Stats, statSync } from "node:fs";

/** A file's stamp: a string that changes whenever the file is written or replaced. */
export const stampOf = ({ ino, ctimeMs, size }: Stats): string => `${ino} ${ctimeMs} ${size}`;

/** The stamp of the file at a path, or undefined if it does not exist or cannot be reached. */
export function stampAt(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && stampOf(stats);
  } catch {
    return undefined;
  }
}
