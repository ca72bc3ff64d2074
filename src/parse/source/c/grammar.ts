import { readFile } from "node:fs/promises";
import type { TreeCursor } from "web-tree-sitter";
import { C_GRAMMAR_FILE } from "../../grammar-file.js";
import { Code, isAmong, NAMES, RECORD_KEYWORDS, SPELLINGS, shapePattern } from "./token-codes.js";

/** A named node of tree-sitter's C grammar. */
export interface SyntaxNode {
  type: string;
  /** Its role in its parent, such as `declarator`. */
  field: string | null;
  /** The index of its first token in the shape (the string of token codes: see `token-codes.ts`). */
  at: number;
  children: SyntaxNode[];
}

export type Place = "file" | "block" | "record";

/** Parses one declaration or statement, given as its shape. */
export type ShapeParser = (shape: string, place: Place) => { root: SyntaxNode; failed: boolean };

const SURROUNDINGS: Record<Place, [before: string, after: string]> = {
  file: ["", ""],
  block: ["{", ";}"],
  record: ["struct{", ";};"],
};

/** Bounds error recovery, whose cost can grow much faster than its input. tree-sitter reports every 100 operations. */
const PROGRESS_REPORTS_PER_TOKEN = 1;

export async function loadGrammar(): Promise<ShapeParser> {
  const { Language, Parser } = await import("web-tree-sitter");
  await Parser.init();
  const wasm = await readFile(C_GRAMMAR_FILE);
  const parser = new Parser().setLanguage(await Language.load(wasm));

  return (shape, place) => {
    const [before, after] = SURROUNDINGS[place];
    const tokenAt: number[] = [];
    let source = before;
    const spoken = withoutTypeArguments(shape);
    for (let token = 0; token < spoken.length; token++) {
      const code = spoken[token] as string;
      if (code === " ") continue;
      tokenAt[source.length] = token;
      source += `${SPELLINGS[code] ?? code} `;
    }
    let reports = 0;
    const progressCallback = (): boolean => ++reports > 20 + shape.length * PROGRESS_REPORTS_PER_TOKEN;
    const tree = parser.parse(source + after, null, { progressCallback });
    if (!tree) {
      parser.reset();
      return { root: { type: "ERROR", field: null, at: 0, children: [] }, failed: true };
    }
    const cursor = tree.walk();
    const parsed = { root: copy(cursor, tokenAt, 0), failed: tree.rootNode.hasError };
    cursor.delete();
    tree.delete();
    return parsed;
  };
}

const MAX_DEPTH = 500;

/**
 * Node types whose children are read by position. Their field names are not fetched, since each cursor call crosses
 * into WebAssembly.
 */
const BY_POSITION = /^(?!field_|conditional_).*_(expression|statement)$|^(argument_list|translation_unit)$/;

function copy(cursor: TreeCursor, tokenAt: readonly number[], depth: number, hasRole = false): SyntaxNode {
  const type = cursor.nodeType;
  const field = hasRole ? cursor.currentFieldName : null;
  const node: SyntaxNode = { type, field, at: tokenAt[cursor.startIndex] ?? -1, children: [] };
  const isLeaf = type.endsWith("identifier") || type === "number_literal" || type === "primitive_type";
  if (isLeaf || depth > MAX_DEPTH || !cursor.gotoFirstChild()) return node;
  const haveRoles = !BY_POSITION.test(type);
  do {
    if (cursor.nodeIsNamed) node.children.push(copy(cursor, tokenAt, depth + 1, haveRoles));
  } while (cursor.gotoNextSibling());
  cursor.gotoParent();
  return node;
}

const TYPE_ARGUMENT = new RegExp(
  shapePattern`(?:[${RECORD_KEYWORDS}][${NAMES}]|${Code.builtinType}|[${NAMES}](?=\*))\**(?=[,)])`,
  "y",
);

/**
 * Replaces each type that is a macro's argument, as in `container_of(p, struct page, lru)`, with a placeholder name,
 * since C's grammar allows no type there.
 */
function withoutTypeArguments(shape: string): string {
  const inCall: boolean[] = [];
  let result = "";
  for (let token = 0; token < shape.length; token++) {
    const code = shape[token] as string;
    result += code;
    if (code === "(") inCall.push(isAmong(shape[token - 1], NAMES));
    else if (code === ")") inCall.pop();
    if ((code !== "(" && code !== ",") || !inCall.at(-1)) continue;
    TYPE_ARGUMENT.lastIndex = token + 1;
    const length = TYPE_ARGUMENT.exec(shape)?.[0].length ?? 0;
    if (length > 0) result += Code.pasted.padEnd(length);
    token += length;
  }
  return result;
}
