import { readdirSync, readFileSync } from "node:fs";

/** A `sleep` that no other process on the machine is running, and the number of copies of it that are alive. */
export function createSleeper() {
  const duration = `600.${process.pid}${Math.floor(Math.random() * 1e6)}`;
  function alive() {
    return readdirSync("/proc").filter((entry) => {
      try {
        return readFileSync(`/proc/${entry}/cmdline`, "utf8") === `sleep\0${duration}\0`;
      } catch {
        return false;
      }
    }).length;
  }
  return { command: `sleep ${duration}`, alive };
}
