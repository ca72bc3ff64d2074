import { demangleItanium } from "./demangle/itanium.js";
import { demangleRust, unescapeLegacy } from "./demangle/rust.js";

/** The start of a mangled C++ or Rust symbol. macOS adds an underscore. */
const MANGLED = /^_?_(?:Z(?=[NLSZTG\d]|[nd][wla])|R(?=[NI][A-Za-z]))/;

function demangle(symbol: string): string | undefined {
  const scheme = MANGLED.exec(symbol)?.[0];
  if (!scheme) return undefined;
  const rest = symbol.slice(scheme.length);
  return scheme.endsWith("R") ? demangleRust(rest) : demangleItanium(rest)?.map(unescapeLegacy).join("::");
}

/** Removes template and generic arguments. Rust's `<Type as Trait>` follows no name, and is kept. */
function dropTypeArguments(name: string): string {
  let kept = "";
  let depth = 0;
  for (const character of name.replaceAll("::<impl ", "::{impl}<").replaceAll("::<", "<")) {
    if (character === "<" && (depth > 0 || /[\w}]/.test(kept.slice(-1)))) depth++;
    else if (depth === 0) kept += character;
    else if (character === ">") depth--;
  }
  return kept;
}

/**
 * A symbol's function, named alike whichever tool printed it and whichever build it is from: demangled, and without
 * template arguments, Rust's hashes and the compiler's suffixes.
 */
export function functionName(symbol: string): string {
  const name = demangle(symbol) ?? symbol;
  if (!/[:<]/.test(name)) return name.replace(/[.$@].*/, "");
  return dropTypeArguments(name.replace(/\[[0-9a-f]{8,16}\]/g, ""))
    .replace(/[.$@].*|::h[0-9a-f]{16}$/, "")
    .replace(/\{\{?(closure|lambda)[^{}]*\}\}?/g, "{$1}");
}
