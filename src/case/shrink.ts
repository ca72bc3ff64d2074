/** Each try is a run, and one of a test that loops until it fires is slow. */
const [MOST_TRIES, MOST_MILLISECONDS] = [12, 90_000];
/** Without these a test may still crash, and would no longer wait for its own work on a mended build. */
const NEEDED = /^#!|\b(?:return|_?exit|\w*join|wait\w*|\w*sleep|break|continue|goto)\b/;

/** A parser may crash before it misses the end of a block, and a mended one would then refuse the test. */
const BLOCK_WORD = /\b(?:if|then|elif|else|fi|for|while|do|done|case|esac|function|def|end)\b/;

function standsAlone(line: string): boolean {
  const count = (brackets: RegExp): number => line.match(brackets)?.length ?? 0;
  return !BLOCK_WORD.test(line) && count(/[([{]/g) === count(/[)\]}]/g);
}

/** Drops the lines that a test still fails without, half of them at a time and then fewer. Of C, only statements go. */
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
    // What follows the crash is likeliest to be needless.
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
