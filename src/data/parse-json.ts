import { CallerError } from "../contract/errors.js";

/** Parses JSON. Invalid text gives undefined, which a schema then rejects like any other wrong value. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Parses the text of a JSON file that a user wrote, and throws a `CallerError` if it is empty or invalid. */
export function requireJson(text: string, path: string, remedy: string): unknown {
  if (!/\S/.test(text)) throw new CallerError("bad-input", `${path} is empty.`, remedy);
  try {
    return JSON.parse(text);
  } catch (error) {
    // Only the position is reported: the parser's message may quote the file, which a remote caller must not see.
    const position = / at position (\d+)/.exec((error as Error).message)?.[1];
    const line = position ? ` at line ${text.slice(0, Number(position)).split("\n").length}` : "";
    const problem = `${path} is not JSON${line}: that is one value, with no comment and no trailing comma.`;
    throw new CallerError("bad-input", problem, remedy);
  }
}
