import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createTwoFilesPatch } from "diff";
import type { Patch } from "./faults.js";

const STATEMENT = /^\s+(?!return\b|break\b|continue\b|goto\b|else\b|case\b)[\w*(][^{}]*;$/;
const DECLARATION = /^\s+(?:(?:const|static|struct|unsigned|long|enum)\s+)*\w+\s+\**\w+(?:\[.*\])?\s*[=;,]/;
const isStatement = (line: string): boolean => STATEMENT.test(line) && !DECLARATION.test(line);
const balanced = (line: string): boolean => line.split("(").length === line.split(")").length;

/** Each gives the line's replacement, or the line itself where it does not apply. */
const OPERATORS: Record<string, (line: string, returned: string) => string> = {
  "Delete a statement": (line) => (isStatement(line) && balanced(line) ? line.replace(/\S.*/, ";") : line),
  "Return early": (line, returned) => (isStatement(line) && balanced(line) ? `\treturn${returned};\n${line}` : line),
  "Negate a condition": (line) => line.replace(/\b(if|while) \((.*)\)( \{)?$/, "$1 (!($2))$3"),
  "Move a bound": (line) => line.replace(/ (<|>)(=?) /, (_, sign, equal) => ` ${sign}${equal ? "" : "="} `),
  "Grow a constant": (line) => line.replace(/(?<![\w."%])([1-9]\d*)(?![\w."])/, (digits) => String(Number(digits) * 16)),
};

/** One-line changes to the functions of the crash's stacks, in an order that depends only on their text. */
export function mutationsOf(tree: string, functions: string[]): Patch[] {
  const mutants: Patch[] = [];
  for (const path of readdirSync(tree, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".c"))) {
    const text = readFileSync(join(tree, path), "utf8");
    const lines = text.split("\n");
    let header = "";
    for (const [index, line] of lines.entries()) {
      if (/^\w.*\(/.test(line)) header = line;
      if (!functions.includes(/(\w+)\(/.exec(header)?.[1] ?? "") || !/^\s/.test(line)) continue;
      for (const [name, operator] of Object.entries(OPERATORS)) {
        const changed = operator(line, /\bvoid \w+\(/.test(header) ? "" : " 0");
        if (changed === line) continue;
        const diff = createTwoFilesPatch(`a/${path}`, `b/${path}`, text, lines.with(index, changed).join("\n"));
        mutants.push({ source: "mutation", subject: `${name} at ${path}:${index + 1}`, diff, fires: false });
      }
    }
  }
  const order = ({ subject }: Patch): string => createHash("sha1").update(subject).digest("hex");
  return mutants.sort((a, b) => order(a).localeCompare(order(b)));
}
