import picomatch from "picomatch";

export interface PathFilter {
  accepts(path: string): boolean;
  /** Every accepted path starts with one of these. */
  prefixes: string[];
}

/** A pattern names a file, a folder or a glob. A glob without a slash matches in any folder, and ! excludes. */
export function pathFilter(patterns: string[] | undefined): PathFilter | undefined {
  if (!patterns?.length) return undefined;
  const clean = (pattern: string): string => pattern.replace(/^!?(\.?\/)*|\/+$/g, "").replace(/^\.?$/, "**");
  const included = patterns.filter((pattern) => !pattern.startsWith("!")).map(clean);
  const includes = included.map(matcherOf);
  const excludes = patterns
    .filter((pattern) => pattern.startsWith("!"))
    .map(clean)
    .map(matcherOf);
  return {
    accepts: (path) =>
      (includes.length === 0 || includes.some((matches) => matches(path))) &&
      !excludes.some((matches) => matches(path)),
    prefixes: included.length > 0 ? included.map(prefixOf) : [""],
  };
}

const GLOB_SIGN = /[*?[{]/;

function matcherOf(pattern: string): (path: string) => boolean {
  const literally = (path: string): boolean => path === pattern || path.startsWith(`${pattern}/`);
  if (!GLOB_SIGN.test(pattern)) return literally;
  const glob = pattern.includes("/") ? pattern : `**/${pattern}`;
  const matches = picomatch([glob, `${glob}/**`], { dot: true, noextglob: true });
  return (path) => literally(path) || matches(path);
}

function prefixOf(pattern: string): string {
  const sign = pattern.search(GLOB_SIGN);
  return sign < 0 ? pattern : pattern.slice(0, pattern.lastIndexOf("/", sign) + 1);
}
