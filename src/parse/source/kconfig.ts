import type { Definition, SourceFacts } from "../../contract/source-facts.js";
import { MAX_NESTING } from "./nesting.js";

const ENTRY = /^\s*(?:menu)?config\s+(\w+)/;
const ENDS_ENTRY = /^\s*(?:if|endif|menu|endmenu|choice|endchoice|comment|source|mainmenu)\b/;
const HELP = /^\s*(?:-*help-*)\s*$/;

/** Each symbol of a Kconfig file, under the name that C and `.config` know it by: `CONFIG_NAME`. */
export function kconfigFacts(text: string): SourceFacts {
  const definitions: Definition[] = [];
  const conditions: string[] = [];
  let entry: Definition | undefined;
  /** Help text lasts while lines are indented as far as its first; 0 until that is seen. */
  let helpIndent: number | undefined;

  for (const [index, source] of text.split("\n").entries()) {
    const code = source.trim();
    if (!code) continue;
    const indent = indentOf(source);
    if (helpIndent === 0) helpIndent = Math.max(indent, 1);
    if (helpIndent !== undefined && indent < helpIndent) helpIndent = undefined;
    if (helpIndent === undefined) {
      if (code.startsWith("#")) continue;
      const name = ENTRY.exec(source)?.[1];
      if (name) {
        const condition = conditions.slice(-MAX_NESTING).join(" && ") || undefined;
        entry = { name: `CONFIG_${name}`, kind: "config", startLine: index + 1, endLine: index + 1, condition };
        definitions.push(entry);
      } else if (ENDS_ENTRY.test(source)) {
        entry = undefined;
        const test = /^if\s+([^#]+)/.exec(code)?.[1]?.replace(/\s+/g, " ").trim();
        if (test) conditions.push(test.includes("||") ? `(${test})` : test);
        else if (code.startsWith("endif")) conditions.pop();
      } else if (HELP.test(source)) {
        helpIndent = 0;
      }
    }
    if (entry) entry.endLine = index + 1;
  }
  return { definitions, references: [], unparsed: 0 };
}

function indentOf(line: string): number {
  let column = 0;
  for (const character of line) {
    if (character === "\t") column += 8 - (column % 8);
    else if (character === " ") column++;
    else break;
  }
  return column;
}
