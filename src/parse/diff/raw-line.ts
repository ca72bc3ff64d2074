import type { FileChange } from "../../contract/history-facts.js";
import { spellPath } from "../../contract/path-spelling.js";
import type { Bytes } from "./bytes.js";

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const NO_TEXT = new Uint8Array();

/** Undoes git's C-style quoting of a path that contains a control character, a quote or a backslash. */
export function unquotePath(path: Bytes): string {
  if (!path.startsWith('"')) return spellPath(path);
  const bytes = path
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return spellPath(bytes);
}

/** Reads `:mode mode oid oid status\tpath`, which for a merge has a colon, a mode and an oid for each parent. */
export function readRawLine(line: Bytes): { changes: FileChange[]; typeChanged: boolean } {
  const [head = "", ...quoted] = line.split("\t");
  const paths = quoted.map(unquotePath);
  const fields = head.split(" ");
  const parentCount = head.lastIndexOf(":") + 1;
  const oids = fields.slice(parentCount + 1, -1);
  const path = paths.at(-1) ?? "";
  const changes = oids.slice(0, -1).map((oldOid, parent) => ({
    parent,
    path,
    oldPath: paths[parent] ?? path,
    oid: oids.at(-1) ?? "",
    oldOid,
    edits: undefined,
    functions: [],
    text: NO_TEXT,
  }));
  return { changes, typeChanged: fields.at(-1) === "T" };
}

export const isAbsent = (oid: string): boolean => /^0+$/.test(oid);
