import { z } from "zod";
import { pathField } from "../../contract/scope.js";

export const LARGEST_PAGE = 500;

/** The paging fields of a tool. A limit above the maximum is refused, not silently lowered. */
export function pageFields(usual: number) {
  const outOfRange = `must be from 1 to ${LARGEST_PAGE}`;
  return {
    limit: z.number().int().min(1, outOfRange).max(LARGEST_PAGE, outOfRange).default(usual),
    cursor: z.string().optional(),
  };
}

export const pathsField = z.array(pathField).optional().describe("Files, folders or globs; a leading ! excludes");

export const patternField = z.string().min(1).max(2000);
