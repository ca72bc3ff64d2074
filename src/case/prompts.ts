import { readFileSync } from "node:fs";
import type { CrashKind } from "../contract/crash.js";
import { packageFile } from "../data/package-file.js";

/** A file of `prompts/`, with each `{{name}}` filled in. Placeholders inside the values are not expanded. */
export function prompt(name: string, values: Record<string, string | number> = {}): string {
  const template = readFileSync(packageFile(`prompts/${name}.md`), "utf8");
  const filled = template.replace(/\{\{(\w+)\}\}(\n*)/g, (_whole, key: string, breaks: string) => {
    const value = values[key];
    if (value === undefined) throw new Error(`prompts/${name}.md needs a value for ${key}`);
    return value === "" ? "" : `${value}${breaks}`;
  });
  return filled.trim();
}

/** The sections of `prompts/guidance.md` whose heading lists the kind. */
export function guidanceFor(kind: CrashKind): string {
  const sections = prompt("guidance").split(/^## /m).slice(1);
  return sections
    .map((section) => section.trim().split("\n"))
    .filter(([heading]) => heading?.split(", ").includes(kind))
    .map((lines) => lines.slice(1).join("\n").trim())
    .join("\n");
}

/** Wraps text in a tag that marks it as data for the model. The text cannot close the tag itself. */
export function quoted(tag: string, text: string): string {
  return text.trim() ? `<${tag}>\n${text.trimEnd().replaceAll(`</${tag}>`, `< /${tag}>`)}\n</${tag}>` : "";
}

/** Shortens a text to about `characters`, keeping whole lines from its start and end, and saying how many were cut. */
export function abridge(text: string, characters: number, headShare = 1): string {
  if (text.length <= characters) return text;
  const head = text.slice(0, Math.floor(characters * headShare)).replace(/\n[^\n]*$/, "");
  const tail = text.slice(text.length - Math.floor(characters * (1 - headShare))).replace(/^[^\n]*\n/, "");
  const cut = text
    .slice(head.length, text.length - tail.length)
    .trim()
    .split("\n").length;
  return `${head}\n[${cut} lines cut]\n${tail}`.trimEnd();
}
