import { randomUUID } from "node:crypto";
import type { Database } from "../database.js";

/** Names one numbering of the commits. Whatever is kept by commit id outside SQLite is good for one epoch only. */
export const historyEpoch = (database: Database): string | undefined => database.setting("history-epoch");

export function startEpoch(database: Database): void {
  database.setSetting("history-epoch", randomUUID());
}

/** The commits at which the history was cut off when it was indexed; none unless the clone is shallow. */
export const shallowEnds = (database: Database): string[] =>
  (database.setting("shallow-ends") ?? "").split(" ").filter(Boolean);

export function recordShallowEnds(database: Database, ends: string[]): void {
  database.setSetting("shallow-ends", ends.join(" "));
}
