import { type Ref, shortRefName } from "../data/index/revisions.js";
import type { OpenIndex } from "./open-index.js";

/** A note, if a branch or a tag is no longer where the index last saw it. */
export async function describeMove(index: OpenIndex, ref: Ref | undefined): Promise<string[]> {
  if (!ref || ref.name === "HEAD") return [];
  const current = await index.currentCommit(ref.name);
  if (current === ref.sha) return [];
  const [name, before] = [shortRefName(ref.name), ref.sha.slice(0, 12)];
  if (current) return [`${name} has moved since it was indexed, from ${before} to ${current.slice(0, 12)}.`];
  // Queries also work when the repository is gone or unreadable, and that must not be reported as a deleted ref.
  const isReadable = await index.currentCommit("HEAD");
  return isReadable ? [`${name} has been deleted since it was indexed, when it was at ${before}.`] : [];
}
