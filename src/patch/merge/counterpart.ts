import { align, within } from "./align.js";
import type { Site } from "./site.js";
import type { Block, Source } from "./source.js";

/** The share of lines that two definitions with different names must have in common to count as a rename. */
const RENAMED = 0.6;
/** Shorter definitions are alike by chance. */
const FEWEST_LINES = 3;

const worded = (source: Source, block: Block): string[] => within(source.keys, block).filter((key) => /\w/.test(key));

export function resemblance(source: Source, block: Block, other: Source, otherBlock: Block): number {
  const [lines, others] = [worded(source, block), worded(other, otherBlock)];
  return (2 * align(lines, others).filter((partner) => partner >= 0).length) / (lines.length + others.length);
}

export const namesakesIn = (source: Source, { name, kind }: Block): Block[] =>
  source.blocks.filter((other) => other.name === name && other.kind === kind);

/** The branch's version of a definition in the same file. `file` is the alignment of the two versions of that file. */
export function counterpartOf(block: Block, file: Site): Block | undefined {
  const { base, ours } = file;
  const overlap = (other: Block): number =>
    within(file.same, block).filter(
      (line) => line >= other.start && line < other.end && /\w/.test(ours.keys[line] ?? ""),
    ).length;
  const namesakes = namesakesIn(ours, block);
  if (namesakes.length === 1 && namesakesIn(base, block).length === 1) return namesakes[0];
  // The branches of an #if may each define the name, so match by preprocessor condition.
  const alike = namesakes.filter(({ condition }) => condition === block.condition);
  if (
    alike.length === 1 &&
    namesakesIn(base, block).filter(({ condition }) => condition === block.condition).length === 1
  )
    return alike[0];
  if (namesakes.length > 0)
    return namesakes.toSorted((a, b) => overlap(b) - overlap(a)).find((other) => overlap(other) > 0);

  return ours.blocks.find(
    (other) =>
      other.kind === block.kind &&
      overlap(other) >= FEWEST_LINES &&
      namesakesIn(base, other).length === 0 &&
      resemblance(base, block, ours, other) >= RENAMED,
  );
}
