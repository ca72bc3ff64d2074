/** Shrinking is bounded: each try is a run, and a run is slow if the test loops until it crashes. */
const [MOST_TRIES, MOST_MILLISECONDS] = [12, 90_000];
/** Lines that are never dropped. Without them a test may still crash, but not wait for its work on a fixed build. */
const NEEDED = /^#!|\b(?:return|_?exit|\w*join|wait\w*|\w*sleep|break|continue|goto)\b/;

/** Block keywords are kept: a parser may crash before it notices an unclosed block, but reject the test once fixed. */
const BLOCK_WORD = /\b(?:if|then|elif|else|fi|for|while|do|done|case|esac|function|def|end)\b/;

function standsAlone(line: string): boolean {
  const count = (brackets: RegExp): number => line.match(brackets)?.length ?? 0;
  return !BLOCK_WORD.test(line) && count(/[([{]/g) === count(/[)\]}]/g);
}

/**
 * Minimizes a failing test by dropping lines, half of them at a time and then fewer. In C, only statements are dropped.
 */
export async function shrink(
  source: string,
  isC: boolean,
  stillFails: (text: string) => Promise<boolean>,
): Promise<string> {
  const lines = source.split("\n");
  const mayGo = (line: string): boolean =>
    line.trim() !== "" &&
    !NEEDED.test(line) &&
    standsAlone(line) &&
    (!isC || /^\s+[\w.>[\]*-]+ *(?:\(|[-+|&]?=)[^{}]*;\s*(?:\/[/*].*)?$/.test(line));
  const dropped = new Set<number>();
  const textWithout = (more: number[]): string =>
    lines.filter((_, index) => !dropped.has(index) && !more.includes(index)).join("\n");

  let left = lines.flatMap((line, index) => (mayGo(line) ? index : []));
  let tries = 0;
  const deadline = performance.now() + MOST_MILLISECONDS;
  for (let size = Math.ceil(left.length / 2); size > 0; size = size === 1 ? 0 : Math.ceil(size / 2)) {
    // Start from the end, since the lines after the crash are the likeliest to be needless.
    for (let end = left.length; end > 0 && tries < MOST_TRIES && performance.now() < deadline; end -= size) {
      const part = left.slice(Math.max(0, end - size), end);
      if (!textWithout(part).trim()) continue;
      tries++;
      if (await stillFails(textWithout(part))) for (const index of part) dropped.add(index);
    }
    left = left.filter((index) => !dropped.has(index));
  }
  return textWithout([]);
}
