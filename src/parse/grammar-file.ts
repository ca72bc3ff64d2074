/**
 * The build copies this one file out of the 9 MB package tree-sitter-c. The relative path works because this module,
 * and every bundle that contains it, is two folders below the package's root.
 */
export const C_GRAMMAR_FILE = new URL("../../dist/parse/tree-sitter-c.wasm", import.meta.url);
