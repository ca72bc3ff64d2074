import type { ToolDefinition } from "../../case/tools/tool.js";
import type { Progress } from "../../contract/progress.js";
import type { Backend } from "../backend.js";

export interface Call {
  backend: Backend;
  signal: AbortSignal;
  onProgress(progress: Progress): void;
}

export interface McpTool extends ToolDefinition {
  onlyReads: boolean;
  answer(input: Record<string, unknown>, call: Call): Promise<string>;
}
