import { z } from "zod";
import { pathField } from "../../contract/scope.js";

export const LARGEST_PAGE = 500;

/** A limit over the largest is refused, so that none is lowered without a word. */
export function pageFields(usual: number) {
  const outOfRange = `must be from 1 to ${LARGEST_PAGE}`;
  return {
    limit: z.number().int().min(1, outOfRange).max(LARGEST_PAGE, outOfRange).default(usual),
    cursor: z.string().optional(),
  };
}

export const pathsField = z.array(pathField).optional().describe("Files, folders or globs; a leading ! excludes");

export const patternField = z.string().min(1).max(2000);
