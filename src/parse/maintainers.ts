import picomatch from "picomatch";

const GLOB = { dot: true, noextglob: true, nobrace: true, nonegate: true };

export interface MaintainedArea {
  section: string;
  people: string[];
  lists: string[];
}

/** How specific an `F:` or `X:` pattern is if it covers the path, by the rules at the top of Linux's MAINTAINERS. */
function specificity(pattern: string, path: string): number {
  const fixed = pattern.replace(/[*?[].*/, "");
  if (!path.startsWith(fixed)) return 0;
  const wanted = pattern.split("/").filter(Boolean);
  const parts = path.split("/");
  const takesFolder = pattern.endsWith("/") || fixed === pattern;
  if (takesFolder ? parts.length < wanted.length : parts.length !== wanted.length) return 0;
  const covers = wanted.every((part, index) => picomatch.isMatch(parts[index] ?? "", part, GLOB));
  return covers ? wanted.length + fixed.length / 1000 : 0;
}

/**
 * The sections of a MAINTAINERS file that cover a path, the most specific first. The catch-all section is returned only
 * if no other covers it.
 */
export function maintainersOf(lines: string[], path: string): MaintainedArea[] {
  const sections: { name: string; fields: [string, string][] }[] = [];
  for (const line of lines) {
    const [, key, value] = /^([A-Z]):\s*(.*\S)/.exec(line) ?? [];
    if (key && value) sections.at(-1)?.fields.push([key, value]);
    else if (/^\w/.test(line)) sections.push({ name: line.trim(), fields: [] });
  }
  const covering = sections.flatMap(({ name, fields }) => {
    const values = (...keys: string[]): string[] => fields.flatMap(([key, value]) => (keys.includes(key) ? value : []));
    const best = (key: string): number => Math.max(0, ...values(key).map((pattern) => specificity(pattern, path)));
    const depth = best("F");
    if (depth === 0 || best("X") > 0) return [];
    return { depth, area: { section: name, people: values("M", "R"), lists: values("L") } };
  });
  const specific = covering.filter(({ depth }) => depth !== 1);
  return (specific.length > 0 ? specific : covering)
    .sort((one, other) => other.depth - one.depth)
    .map(({ area }) => area);
}
