import { randomUUID } from "node:crypto";
import type { Database } from "../database.js";

/** Identifies the current numbering of commits. Data kept by commit id outside SQLite is valid for one epoch only. */
export const historyEpoch = (database: Database): string | undefined => database.setting("history-epoch");

export function startEpoch(database: Database): void {
  database.setSetting("history-epoch", randomUUID());
}

/** The shallow clone's boundary commits when it was indexed; none for a full clone. */
export const shallowEnds = (database: Database): string[] =>
  (database.setting("shallow-ends") ?? "").split(" ").filter(Boolean);

export function recordShallowEnds(database: Database, ends: string[]): void {
  database.setSetting("shallow-ends", ends.join(" "));
}
