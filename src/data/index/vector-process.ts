// The child process that runs LanceDB. All use of LanceDB is here, and other code reaches it through vectors.ts.
import type { Connection, Table } from "@lancedb/lancedb";
import * as arrow from "apache-arrow";
import { serveParent } from "../side-process.js";

export interface TablePlace {
  folder: string;
  name: string;
}

export interface VectorSearch {
  vector: Float32Array;
  /** Inclusive ranges of the commits to consider; undefined for all. */
  ranges: [number, number][] | undefined;
  limit: number;
  /** How many partitions of the index to read; undefined to compare with every vector. */
  probes: number | undefined;
}

const HEADER_KEY = "faultline";
const connections = new Map<string, Connection>();

/** Loaded on demand, so that a failure comes back as a reply. */
const lance = () => import("@lancedb/lancedb");

async function connection(folder: string): Promise<Connection> {
  const known = connections.get(folder) ?? (await (await lance()).connect(folder));
  connections.set(folder, known);
  return known;
}

/** Opens the table afresh for each call, which takes under a millisecond and gives the latest complete version. */
async function withTable<Result>(place: TablePlace, work: (table: Table) => Promise<Result>): Promise<Result> {
  const table = await (await connection(place.folder)).openTable(place.name);
  try {
    return await work(table);
  } finally {
    table.close();
  }
}

/** Returns the version that the change made. */
function change(place: TablePlace, work: (table: Table) => Promise<unknown>): Promise<number> {
  return withTable(place, (table) => work(table).then(() => table.version()));
}

/** Half precision, for values of at most 1. Arrow's own conversion is ten times slower, and garbles tiny values. */
function toHalves(values: Float32Array): Uint16Array {
  const bits = new Uint32Array(values.buffer, values.byteOffset, values.length);
  const halves = new Uint16Array(values.length);
  for (let at = 0; at < halves.length; at++) {
    const single = bits[at] as number;
    // Round at the 13 bits that go, and move the exponent's bias from 127 to 15.
    const magnitude = (single & 0x7fffffff) + (1 << 12) - ((127 - 15) << 23);
    halves[at] = magnitude < 1 << 23 ? 0 : ((single >>> 16) & 0x8000) | (magnitude >>> 13);
  }
  return halves;
}

function toRows(commits: Int32Array, values: Float32Array): arrow.Table {
  const item = new arrow.Field("item", new arrow.Float16(), true);
  const vectors = arrow.makeData({
    type: new arrow.FixedSizeList(values.length / commits.length, item),
    length: commits.length,
    child: arrow.makeData({ type: item.type, data: toHalves(values) }),
  });
  return new arrow.Table({ commit: arrow.makeVector(commits), vector: arrow.makeVector(vectors) });
}

const served = {
  load: () => lance().then(() => true),

  async create(place: TablePlace, header: string, commits: Int32Array, values: Float32Array): Promise<number> {
    const schema = new arrow.Schema(toRows(commits, values).schema.fields, new Map([[HEADER_KEY, header]]));
    (await (await connection(place.folder)).createEmptyTable(place.name, schema)).close();
    return served.append(place, commits, values);
  },

  append(place: TablePlace, commits: Int32Array, values: Float32Array): Promise<number> {
    return change(place, (table) => table.add(toRows(commits, values)));
  },

  /** The table's version, header, commit ids and indexed row count, or undefined if it is still at `knownVersion`. */
  read(place: TablePlace, knownVersion: number | undefined) {
    return withTable(place, async (table) => {
      const version = await table.version();
      if (version === knownVersion) return undefined;
      const header = (await table.schema()).metadata.get(HEADER_KEY);
      const rows = await table.query().select(["commit"]).toArrow({ maxBatchLength: 65_536 });
      const commits: Int32Array = rows.getChild("commit")?.toArray() ?? new Int32Array();
      const [index] = await table.listIndices();
      const indexed = index ? ((await table.indexStats(index.name))?.numIndexedRows ?? 0) : 0;
      return { version, header, commits, indexed };
    });
  },

  search(place: TablePlace, { vector, ranges, limit, probes }: VectorSearch) {
    return withTable(place, async (table) => {
      let query = table.vectorSearch(vector).distanceType("dot").select(["commit", "_distance"]).limit(limit);
      // The index is quantised to one bit per dimension, so its hits are re-ranked with the stored vectors.
      query = probes ? query.nprobes(probes).refineFactor(2) : query.bypassVectorIndex();
      if (ranges) query = query.where(ranges.map(([low, high]) => `commit BETWEEN ${low} AND ${high}`).join(" OR "));
      const rows = await query.toArrow();
      const commits: Int32Array = rows.getChild("commit")?.toArray() ?? new Int32Array();
      const distances: Float32Array = rows.getChild("_distance")?.toArray() ?? new Float32Array();
      return { commits, distances };
    });
  },

  /** Joins small files, and deletes old versions and whatever a killed writer left. */
  compact(place: TablePlace): Promise<number> {
    return change(place, (table) => table.optimize({ cleanupOlderThan: new Date(), deleteUnverified: true }));
  },

  async buildIndex(place: TablePlace, numPartitions: number, dimensions: number): Promise<number> {
    const { Index } = await lance();
    const options = { distanceType: "dot", numPartitions, sampleRate: 128, maxIterations: 12 } as const;
    // One-bit codes must fill whole bytes, so other dimensions get an unquantised index.
    const config = dimensions % 8 === 0 ? Index.ivfRq(options) : Index.ivfFlat(options);
    return change(place, (table) => table.createIndex("vector", { config, replace: true }));
  },
};

export type VectorFunctions = typeof served;
serveParent(served);
