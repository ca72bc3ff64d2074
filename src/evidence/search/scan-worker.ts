import { workerData } from "piscina";
import type { Chunk } from "../../data/index/code/reader.js";
import { Database } from "../../data/index/database.js";
import { LineMatcher, type PatternRequest } from "./line-matcher.js";
import { type FoundLine, scanChunks } from "./scan-chunks.js";

const { databaseFile, request } = workerData as { databaseFile: string; request: PatternRequest };
const database = new Database(databaseFile, "read");
const matcher = new LineMatcher(request);

export default ({ chunks, most }: { chunks: Chunk[]; most: number }): FoundLine[] =>
  scanChunks(database, matcher, chunks, most);
