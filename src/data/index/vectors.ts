import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { CallerError, EnvironmentError } from "../../contract/errors.js";
import { recipeSchema } from "../embedding/recipe.js";
import { formatAfter, migrateRecord, type RecordMigration } from "../formats.js";
import { parseJson } from "../parse-json.js";
import { SideProcess } from "../side-process.js";
import { Bitmap } from "./bitmap.js";
import { compareFiles, readChecksums, updateChecksums } from "./vector-checksums.js";
import type { TablePlace, VectorFunctions } from "./vector-process.js";
import { type Selection, selectCommits } from "./vector-selection.js";

/** The header's migrations. If one invalidates old rows, have it clear `historyEpoch`, so they are embedded again. */
const MIGRATIONS: RecordMigration[] = [];
export const VECTOR_FORMAT = formatAfter(MIGRATIONS);

const headerSchema = z.object({
  format: z.number(),
  recipe: recipeSchema,
  fingerprint: z.array(z.number()),
  /** The numbering of commits that the rows use. */
  historyEpoch: z.string(),
});
export type VectorHeader = z.infer<typeof headerSchema>;

/** One version of the table. The table is the only record of what is embedded, so SQLite cannot disagree with it. */
export interface VectorTable {
  place: TablePlace;
  version: number;
  header: VectorHeader;
  embedded: Bitmap;
  rows: number;
  /** How many rows the approximate index covers. Every search scans the rest by brute force. */
  indexed: number;
}

export interface Neighbour {
  commit: number;
  similarity: number;
}

const MOST_UNINDEXED_ROWS = 2000;
const MOST_DATA_FILES = 32;
const ROWS_PER_PARTITION = 4096;
/** A search probes enough partitions to cover this many of the selected rows, or the share below if that is more. */
const FEWEST_PROBED_ROWS = 130_000;
const PROBED_SHARE = 0.25;

const partitionsFor = (rows: number): number => Math.ceil(rows / ROWS_PER_PARTITION);

/** The commit vectors of indexes, each a LanceDB table under `vectors/` in its index's folder. */
export class VectorStore {
  readonly #lance = new SideProcess<VectorFunctions>("dist/data/index/vector-process.js");
  readonly #tables = new Map<string, VectorTable>();
  #loaded = false;

  /** The latest version of an index's table. The object stays the same until the table changes. */
  async open(indexFolder: string): Promise<VectorTable | undefined> {
    const place = findTable(indexFolder);
    if (!place) return undefined;
    await this.#load();
    const cached = this.#tables.get(indexFolder);
    const known = cached?.place.name === place.name ? cached : undefined;
    const found = await reading(place, () => this.#lance.call("read", place, known?.version));
    if (!found) return known;

    const { version, commits, indexed } = found;
    const header = readHeader(place, found.header);
    const table = { place, version, header, embedded: Bitmap.of(commits), rows: commits.length, indexed };
    this.#tables.set(indexFolder, table);
    return table;
  }

  /** The selected commits that are nearest to a vector, nearest first. `exact` compares with every one. */
  async nearest(
    table: VectorTable,
    vector: Float32Array,
    among: Selection,
    limit: number,
    exact = false,
  ): Promise<Neighbour[]> {
    checkLength(table.header, vector);
    const wanted = Math.min(limit, among.count);
    if (wanted === 0) return [];
    const share = Math.max(PROBED_SHARE, FEWEST_PROBED_ROWS / among.count);
    let probes = exact ? undefined : Math.ceil(Math.min(share, 1) * partitionsFor(table.rows));

    // The ranges may let other commits through, so ask for more until enough of the selected ones are left.
    for (let asked = wanted; ; asked *= 4) {
      const search = { vector, ranges: among.ranges, limit: asked, probes };
      const { commits, distances } = await reading(table.place, () => this.#lance.call("search", table.place, search));
      const found = Array.from(commits, (commit, at) => ({ commit, similarity: 1 - (distances[at] ?? 1) }));
      const kept = found.filter(({ commit }) => among.has(commit));
      if (kept.length >= wanted || (commits.length < asked && !probes)) {
        return kept.sort((a, b) => b.similarity - a.similarity || b.commit - a.commit).slice(0, wanted);
      }
      if (commits.length < asked) probes = undefined;
    }
  }

  /** Adds all of the rows or none. As for every write, the caller must hold the index's embedding lock. */
  async add(indexFolder: string, header: VectorHeader, commits: number[], vectors: Float32Array[]): Promise<void> {
    const values = new Float32Array(commits.length * header.fingerprint.length);
    for (const [row, vector] of vectors.entries()) {
      checkLength(header, vector);
      values.set(vector, row * vector.length);
    }
    const ids = Int32Array.from(commits);

    await this.#load();
    const existing = findTable(indexFolder);
    if (existing) return writing(existing, this.#lance.call("append", existing, ids, values));
    dropVectors(indexFolder);
    // A new name each time, since a running server's LanceDB caches by name and version.
    const place = { folder: vectorsFolder(indexFolder), name: `commits-${randomBytes(6).toString("hex")}` };
    mkdirSync(place.folder);
    return writing(place, this.#lance.call("create", place, JSON.stringify(header), ids, values));
  }

  /** Builds the approximate index if too many rows lie outside it. */
  async updateIndex(indexFolder: string, onStart: () => void): Promise<void> {
    const table = await this.open(indexFolder);
    if (!table) return;
    const { place, rows, indexed } = table;
    const stale = rows - indexed > MOST_UNINDEXED_ROWS;
    const data = join(place.folder, `${place.name}.lance`, "data");
    // Update the checksums first, in case a writer was killed after its last write and before it recorded them.
    await writing(place, Promise.resolve(table.version));
    if (!stale && list(data).length < MOST_DATA_FILES) return;
    onStart();
    await writing(place, this.#lance.call("compact", place));
    const dimensions = table.header.fingerprint.length;
    if (stale) await writing(place, this.#lance.call("buildIndex", place, partitionsFor(rows), dimensions));
  }

  /** Opens the table after checking each of its files. It throws `damaged-index` if they are not as written. */
  async verify(indexFolder: string): Promise<VectorTable | undefined> {
    const folder = vectorsFolder(indexFolder);
    const checksums = await reading({ folder }, async () => readChecksums(folder));
    if (!checksums) return this.open(indexFolder);
    const { altered, gone } = await compareFiles(folder, checksums);
    if (altered[0]) throw damagedVectors(folder, `${altered[0]} has changed`);

    const table = await this.open(indexFolder);
    if (!table || table.version < checksums.version) throw damagedVectors(folder, "their latest version is missing");
    if (gone.length > 0) {
      // Compaction deletes files too, so the test is whether the table still needs them.
      const all = selectCommits(table.embedded, table.embedded);
      const vector = Float32Array.from(table.header.fingerprint);
      for (const exact of [true, false]) await this.nearest(table, vector, all, 1, exact);
      if (table.indexed === 0 && gone.some((path) => path.endsWith(".idx"))) {
        throw damagedVectors(folder, "their approximate index is missing");
      }
    }
    return table;
  }

  /** Loads LanceDB in a call of its own, so that a machine that cannot run it is not taken for a damaged index. */
  async #load(): Promise<void> {
    this.#loaded ||= await this.#lance.call("load").catch((error: Error) => {
      throw cannotRun(error);
    });
  }

  close(): void {
    this.#lance.stop();
  }
}

const vectorsFolder = (indexFolder: string): string => join(indexFolder, "vectors");
const list = (path: string): string[] => (existsSync(path) ? readdirSync(path) : []);

/** Finds the index's table. One with no manifest, as a writer that was killed early leaves it, counts as absent. */
function findTable(indexFolder: string): TablePlace | undefined {
  const folder = vectorsFolder(indexFolder);
  const entry = list(folder).find((name) => /^commits-\w+\.lance$/.test(name));
  const complete = entry && list(join(folder, entry, "_versions")).some((name) => name.endsWith(".manifest"));
  return complete ? { folder, name: entry.replace(".lance", "") } : undefined;
}

/** Removes an index's vectors in one step. */
export function dropVectors(indexFolder: string): void {
  const folder = vectorsFolder(indexFolder);
  rmSync(`${folder}.old`, { recursive: true, force: true });
  if (existsSync(folder)) renameSync(folder, `${folder}.old`);
  rmSync(`${folder}.old`, { recursive: true, force: true });
}

function checkLength({ recipe, fingerprint }: VectorHeader, { length }: Float32Array): void {
  if (length === fingerprint.length) return;
  const problem = `${recipe.model} gave a vector of ${length} dimensions, and this index holds ${fingerprint.length}.`;
  throw new CallerError("wrong-model", problem, "Restore the model, or run `faultline index REPO --reembed`.");
}

function readHeader({ folder }: TablePlace, text = "null"): VectorHeader {
  const parsed = headerSchema.safeParse(migrateRecord(parseJson(text), MIGRATIONS, folder));
  if (!parsed.success) throw damagedVectors(folder, "they do not say how they were made");
  return parsed.data;
}

export function damagedVectors(folder: string, reason: string): EnvironmentError {
  const remedy = `Run \`faultline index ${basename(dirname(folder))} --only embeddings --reembed\`.`;
  return new EnvironmentError("damaged-index", `The vectors in ${folder} are damaged (${reason}).`, remedy);
}

/** Whether the child process died of SIGILL. LanceDB may load and only later hit an instruction that the CPU lacks. */
const lacksInstruction = ({ message }: Error): boolean => message.endsWith("SIGILL");

function cannotRun(error: Error): EnvironmentError {
  const [reason, remedy] = lacksInstruction(error)
    ? ["the processor lacks an instruction, such as those of AVX2", "In a virtual machine, pass on the host's CPU."]
    : [error.message, "Install Faultline with its optional packages; docs/install.md lists the platforms."];
  return new EnvironmentError("missing-tool", `LanceDB cannot run on this machine (${reason}).`, remedy);
}

/** Tries twice, because compaction may delete a version's files while it is being read. */
function reading<Result>({ folder }: { folder: string }, read: () => Promise<Result>): Promise<Result> {
  return read()
    .catch(read)
    .catch((error: Error) =>
      Promise.reject(lacksInstruction(error) ? cannotRun(error) : damagedVectors(folder, error.message)),
    );
}

/** Awaits a write, which returns the table's new version, and then updates the checksums. */
async function writing({ folder }: TablePlace, write: Promise<number>): Promise<void> {
  try {
    await updateChecksums(folder, await write);
  } catch (error) {
    if (lacksInstruction(error as Error)) throw cannotRun(error as Error);
    const problem = `The vectors in ${folder} could not be written (${(error as Error).message}).`;
    const remedy = "Check the disk's free space and permissions, and the index with `faultline verify`.";
    throw new EnvironmentError("tool-failed", problem, remedy);
  }
}
