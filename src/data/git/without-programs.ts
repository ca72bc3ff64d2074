import { isUtf8 } from "node:buffer";
import { CallerError } from "../../contract/errors.js";
import { tryGit } from "./git.js";

/**
 * An environment that stops git from running configured programs while it reads checked-out files. Otherwise it would
 * run the repository's filters, and an older git would run its ssh command to fetch a missing object.
 */
export async function withoutPrograms(folder: string): Promise<Record<string, string>> {
  const { stdout } = await tryGit(folder, ["config", "-z", "--name-only", "--get-regexp", "^filter\\."]);
  if (!isUtf8(stdout)) {
    const problem = `The git config of ${folder} has a filter whose name is not UTF-8, so it cannot be turned off.`;
    throw new CallerError("bad-input", problem, "Rename that filter.");
  }
  const keys = stdout.toString().split("\0").filter(Boolean);
  const filters = new Set(keys.map((key) => key.slice(0, key.lastIndexOf("."))));
  const env: Record<string, string> = { GIT_ALLOW_PROTOCOL: "" };
  // Variables are used since `-c` cannot take a name with an equals sign. An empty value turns off `required` too.
  let count = Number(process.env.GIT_CONFIG_COUNT) || 0;
  for (const key of [...filters].flatMap((filter) =>
    ["clean", "process", "required"].map((name) => `${filter}.${name}`),
  )) {
    env[`GIT_CONFIG_KEY_${count}`] = key;
    env[`GIT_CONFIG_VALUE_${count++}`] = "";
  }
  return { ...env, GIT_CONFIG_COUNT: String(count) };
}
