import { workerData } from "piscina";
import type { Chunk } from "../../data/index/code/reader.js";
import { Database } from "../../data/index/database.js";
import { workerTask } from "../../data/worker-task.js";
import { LineMatcher, type PatternRequest } from "./line-matcher.js";
import { type FoundLine, scanChunks } from "./scan-chunks.js";

export interface ScanSetup {
  databaseFile: string;
  request: PatternRequest;
  most: number;
}

const { databaseFile, request, most } = workerData as ScanSetup;
const database = new Database(databaseFile, "read");
const matcher = new LineMatcher(request);

export default workerTask((chunks: Chunk[]): FoundLine[] => scanChunks(database, matcher, chunks, most));
