import { type Stats, statSync } from "node:fs";

/** Changes whenever the file is written or replaced. */
export const stampOf = ({ ino, ctimeMs, size }: Stats): string => `${ino} ${ctimeMs} ${size}`;

/** undefined if there is no such file, or it cannot be reached. */
export function stampAt(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && stampOf(stats);
  } catch {
    return undefined;
  }
}
