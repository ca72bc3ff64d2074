import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** The folder that holds every index, model, build tree and saved run. */
export function resolveHome(option?: string): string {
  const dataFolder = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share");
  return resolve(option || process.env.FAULTLINE_HOME || join(dataFolder, "faultline"));
}
