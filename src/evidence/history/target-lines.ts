import { CallerError } from "../../contract/errors.js";
import type { SourceFile } from "../../data/index/code/reader.js";
import type { Snapshot } from "../snapshot.js";
import { cleanPath, findDefinitions, requireFile } from "../symbols/definitions.js";
import { suggestNames } from "../symbols/near-misses.js";
import type { LineRange } from "./range-history.js";

export interface TargetLines {
  file: SourceFile;
  range: LineRange;
  notes: string[];
}

/** The lines that a definition's name, `path:line` or `path:first-last` stands for; undefined for an unknown name. */
export function findTargetLines(
  snapshot: Snapshot,
  target: string,
  inFile: string | undefined,
): TargetLines | undefined {
  const [, path, first, last = first] = /^(.+):(\d+)(?:[-,](\d+))?$/s.exec(target) ?? [];
  if (path) return linesOfFile(snapshot, path, { first: Number(first), last: Number(last) });

  const all = findDefinitions(snapshot, target, { file: inFile });
  const [definition, ...others] = all.filter((found) => inFile === undefined || found.path === cleanPath(inFile));
  const file = definition && snapshot.code.file(definition.path);
  if (!file) return undefined;
  const elsewhere = others.slice(0, 3).map((other) => `${other.path}:${other.startLine}`);
  const note = `This is ${target} of ${file.path}:${definition.startLine}. It has ${others.length} more definitions, as at ${elsewhere.join(", ")}.`;
  return {
    file,
    range: { first: definition.startLine, last: definition.endLine },
    notes: others.length > 0 ? [note] : [],
  };
}

export function describeUnknownName(snapshot: Snapshot, name: string, inFile: string | undefined): string {
  return [`${inFile ?? "This revision"} has no definition of ${name}.`, ...suggestNames(snapshot, name)].join(" ");
}

function linesOfFile(snapshot: Snapshot, path: string, { first, last }: LineRange): TargetLines {
  const file = requireFile(snapshot, path);
  if (first < 1 || first > last || first > file.lineCount) {
    throw new CallerError(
      "bad-input",
      `${path} has no lines ${first} to ${last}.`,
      `Give lines from 1 to ${file.lineCount}.`,
    );
  }
  return { file, range: { first, last: Math.min(last, file.lineCount) }, notes: [] };
}
