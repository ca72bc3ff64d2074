import { setImmediate as yieldToEvents } from "node:timers/promises";
import type { QueryInput, QueryOutput } from "../../contract/queries.js";
import type { Requirement } from "../../contract/requirement.js";
import { Bitmap } from "../../data/index/bitmap.js";
import { describeUnreadDiffs } from "../../data/index/gaps.js";
import type { HistoryReader } from "../../data/index/history/reader.js";
import type { Handler } from "../context.js";
import { itemsNeeded, mapPage, pageOf } from "../paging.js";
import { LineMatcher, type MatchedLine } from "../search/line-matcher.js";
import { type CommitFilter, commitFilter } from "./commit-filter.js";

type Match = QueryOutput<"commits">["results"][number]["matches"][number];

const SHOWN_MATCHES = 3;
const SHOWN_CHARACTERS = 300;
const BATCH_CHARACTERS = 2 ** 22;

/** A text to check: a commit's message, or one of its changes. */
interface Piece {
  commit: number;
  change: number | undefined;
  text: string;
}

interface Hit {
  change: number | undefined;
  line: MatchedLine;
}

/** The ids of the messages or changes that pass the trigram filter. */
interface IdSet {
  has(id: number): boolean;
}

export const commits: Handler<"commits"> = async (input, context) => {
  const matcher = new LineMatcher(input);
  const snapshot = await context.snapshot(input);
  const { history } = snapshot;
  const { reader } = history;
  const filter = await commitFilter(snapshot, input);
  const { ids, messages, changes } = findCandidates(reader, matcher.requirement, input.in, filter);

  const hits = new Map<number, Hit[]>();
  const needed = itemsNeeded(input);
  for (const batch of batchesOf(piecesOf(reader, history.newestFirst(ids), messages, changes, filter))) {
    const lines = matcher.match(
      batch.map(({ text }) => text),
      SHOWN_MATCHES,
    );
    for (const [at, { commit, change }] of batch.entries()) {
      const known = hits.get(commit) ?? [];
      // Copied, because a slice of a string keeps the whole diff in memory.
      for (const line of lines[at]?.slice(0, SHOWN_MATCHES - known.length) ?? [])
        known.push({ change, line: structuredClone(line) });
      if (known.length > 0) hits.set(commit, known);
    }
    if (hits.size >= needed) break;
    await yieldToEvents();
    context.signal?.throwIfAborted();
  }

  const unread = input.in === "message" ? [] : reader.withUnreadDiff().filter(({ id }) => filter.accepts(id));
  return {
    ...mapPage(pageOf(hits, input), ([id, found]) => ({
      ...reader.summary(id),
      matches: found.map((hit) => describeHit(reader, hit)),
    })),
    ...snapshot.answer([...filter.notes, ...history.notes(), ...describeUnreadDiffs(unread)]),
  };
};

function findCandidates(
  reader: HistoryReader,
  requirement: Requirement,
  place: QueryInput<"commits">["in"],
  filter: CommitFilter,
): { ids: number[]; messages: IdSet; changes: IdSet } {
  const { graph } = reader;
  const messages = place === "diff" ? new Uint32Array() : reader.candidates("message", requirement);
  const changes = place === "message" ? new Uint32Array() : reader.candidates("diff", requirement);
  const ids =
    messages && changes
      ? Bitmap.of([...messages, ...changes.map((change) => graph.commitOfChange(change))]).toArray()
      : [...graph.dates.keys()];
  const asSet = (listed: Uint32Array | undefined): IdSet => (listed ? Bitmap.of(listed) : { has: () => true });
  return { ids: ids.filter(filter.accepts), messages: asSet(messages), changes: asSet(changes) };
}

function* piecesOf(
  reader: HistoryReader,
  ids: Iterable<number>,
  messages: IdSet,
  changes: IdSet,
  filter: CommitFilter,
): Generator<Piece> {
  const { firstChanges } = reader.graph;
  for (const commit of ids) {
    if (!filter.acceptsAuthor(commit)) continue;
    if (messages.has(commit)) yield { commit, change: undefined, text: reader.message(commit) };
    for (let change = firstChanges[commit] ?? 0; change < (firstChanges[commit + 1] ?? 0); change++) {
      if (changes.has(change) && (filter.changes?.has(change) ?? true))
        yield { commit, change, text: reader.changeText(change) };
    }
  }
}

/** Groups the texts into batches without splitting a commit. Batches start small, as the first often fills a page. */
function* batchesOf(pieces: Iterable<Piece>): Generator<Piece[]> {
  let batch: Piece[] = [];
  let [characters, most] = [0, 32];
  for (const piece of pieces) {
    if ((batch.length >= most || characters >= BATCH_CHARACTERS) && batch.at(-1)?.commit !== piece.commit) {
      yield batch;
      [batch, characters, most] = [[], 0, 2 * most];
    }
    batch.push(piece);
    characters += piece.text.length;
  }
  if (batch.length > 0) yield batch;
}

function describeHit(reader: HistoryReader, { change: id, line }: Hit): Match {
  const text = line.text.slice(0, SHOWN_CHARACTERS);
  const change = id === undefined ? undefined : reader.change(id);
  if (!change) return { path: null, text };
  let rest = line.index;
  for (const { oldCount, newCount } of change.edits ?? []) {
    if (rest < oldCount + newCount) return { path: change.path, text: (rest < oldCount ? "-" : "+") + text };
    rest -= oldCount + newCount;
  }
  return { path: change.path, text };
}
