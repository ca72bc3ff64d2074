import { existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { cannotMake, errorOf } from "../contract/errors.js";

/** The folder that holds every index, model, build tree and saved run. */
export function resolveHome(option?: string): string {
  const dataFolder = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share");
  return resolve(option || process.env.FAULTLINE_HOME || join(dataFolder, "faultline"));
}

/** Makes the home one level at a time: under /proc, Node's recursive `mkdir` never returns. */
export function makeHome(home: string, folder = home): void {
  if (existsSync(folder)) return;
  makeHome(home, dirname(folder));
  try {
    mkdirSync(folder);
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    if (["ENOENT", "ENOTDIR", "EROFS", "EACCES", "EPERM"].includes(code)) throw errorOf(cannotMake(home));
    if (code !== "EEXIST") throw error;
  }
}
