/* Names in scopes, as C++ and Rust write them: `leveldb::DBImpl::Get`. */

/** `Reference.link` of a call on an object. */
export const ON_OBJECT = ".";

/** A lambda has no definition of its own, so its frame stands for the enclosing function. */
const LAMBDA = /::(?:\{(?:lambda|closure)|<lambda|\$_\d|'lambda).*/;

/** The last name, and the scopes before it. Every operator is named `operator`, as in a parsed stack frame. */
export function splitScopes(text: string): { name: string; parent: string | undefined } {
  if (!text.includes("::")) return { name: text, parent: undefined };
  const names = text.replaceAll("(anonymous namespace)::", "").replace(LAMBDA, "").split("::").filter(Boolean);
  return { name: names.pop() ?? "", parent: names.join("::") || undefined };
}

/**
 * Whether a definition's `parent` can be the scope that was asked for. Either may leave scopes out: a person writes
 * only the class, a source file says `using namespace`, and a macro may open a namespace.
 */
export function isSameScope(parent: string | undefined, asked: string): boolean {
  if (parent === asked) return true;
  const [one, other] = [parent?.split("::") ?? [], asked.split("::")];
  if (one.at(-1) !== other.at(-1)) return false;
  const [shorter, longer] = one.length < other.length ? [one, other] : [other, one];
  let matched = 0;
  for (const name of longer) if (name === shorter[matched]) matched++;
  return matched === shorter.length;
}
