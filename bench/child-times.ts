import { readFileSync } from "node:fs";
import { percentile } from "./measure.js";

/** In seconds. */
export interface Times {
  wall: number;
  processor: number;
}

/** The processor time is that of all children that have ended, which Linux counts in hundredths. */
export function timesOf(work: () => unknown): Times {
  const ofChildren = (): number => {
    const fields = readFileSync("/proc/self/stat", "utf8").replace(/.*\) /, "").split(" ");
    return Number(fields[13]) + Number(fields[14]);
  };
  const [start, before] = [performance.now(), ofChildren()];
  work();
  return { wall: Math.round(performance.now() - start) / 1000, processor: (ofChildren() - before) / 100 };
}

export const medianOf = (runs: Times[], clock: keyof Times): number =>
  percentile(
    runs.map((run) => run[clock]),
    0.5,
  );
