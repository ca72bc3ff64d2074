import type { Ranker } from "../../src/evidence/ranker.js";
import { remembered } from "../../src/triage/outlines.js";
import { type Case, repositoryOf } from "./cases.js";

export interface Fitted {
  /** The ranker that has seen no repository of the case's fold. */
  without(item: Case): Ranker;
  onAll(): Ranker;
}

/** Fits each ranker when it is first asked for. */
export function fitByFold<Item>(items: Map<Case, Item[]>, learn: (items: Item[]) => Ranker): Fitted {
  const rankers = new Map<string | undefined, Ranker>();
  const leavingOut = (fold: string | undefined): Ranker =>
    remembered(rankers, fold, () =>
      learn([...items].flatMap(([item, own]) => (repositoryOf(item).fold === fold ? [] : own))),
    );
  return { without: (item) => leavingOut(repositoryOf(item).fold), onAll: () => leavingOut(undefined) };
}
