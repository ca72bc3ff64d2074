import { existsSync, statSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Connections } from "../../data/process.js";
import type { Image } from "../../debug/remote.js";
import type { Breakpoint, RunOptions } from "../harness.js";
import { copySources } from "../native-sources.js";
import type { Workspace } from "../workspace.js";

const MOST_PRINTED = 2 ** 20;
/** A limit on the signals recorded, since some runtimes take faults by the million, on purpose. */
const MOST_SIGNALS = 10_000;

/** Watching a function that is called in a tight loop must not make the run time out. */
const MOST_RETURNS = 2000;

/** What tracer/ saw of one command and all that it started. */
export interface Trace {
  /** Why nothing but the command's own status and output could be seen. */
  untraced: string | undefined;
  /** The command's status, once it has ended. */
  status: number | undefined;
  leftRunning: boolean;
  /** The command started a set-user-ID program, which does not work while it is traced. */
  needsPrivileges?: boolean;
  binaries: Set<string>;
  /** Files of the tree that were opened, and whether they were then read. */
  files: Map<string, boolean>;
  /** What each process's sanitizer printed, wherever that went. */
  printed: Map<number, string>;
  signals: { process: number; signal: number; binary: string; address: bigint }[];
  killedBy: Map<number, number>;
  exitStatus: Map<number, number>;
  hits: { breakpoint: number; process: number; result: number }[];
}

/** Compiles the tracer into the workspace, unless it is there. Returns undefined if this machine cannot. */
export async function buildTracer(workspace: Workspace, signal: AbortSignal | undefined): Promise<string | undefined> {
  const { folder, sources, stamp } = await copySources(workspace, "tracer");
  const program = join(folder, `tracer-${stamp}`);
  if (!existsSync(program)) {
    const argv = ["cc", "-w", "-o", workspace.inside(`${program}.new`), ...sources];
    const { status } = await workspace.run(argv, { cwd: "guest", writable: ["guest"], seconds: 600, signal });
    if (status !== 0) return undefined;
    await rename(`${program}.new`, program);
  }
  return workspace.inside(program);
}

export function emptyTrace(untraced?: string): Trace {
  const maps = { files: new Map(), printed: new Map(), killedBy: new Map(), exitStatus: new Map() };
  return { untraced, status: undefined, leftRunning: false, binaries: new Set(), signals: [], hits: [], ...maps };
}

function orderOf(workspace: Workspace, breakpoint: Breakpoint, index: number, all: Breakpoint[]): string {
  const { key, kind, address, binary } = breakpoint;
  const size = statSync(workspace.outside(binary.path), { throwIfNoEntry: false })?.size ?? 0;
  const group = "most" in breakpoint ? all.findIndex((other) => other.key === key) : index;
  const most = "most" in breakpoint ? breakpoint.most : kind === "once" ? 1 : MOST_RETURNS;
  const value =
    breakpoint.kind === "wait" ? breakpoint.milliseconds : breakpoint.kind === "fail" ? breakpoint.length : 0;
  return `${[kind, address.toString(16), size, group, most, value, binary.path].join(" ")}\n`;
}

/** Sends the breakpoints to a tracer that has just started, and fills the trace with its events until it ends. */
export async function followTracer(
  workspace: Workspace,
  { input, sockets }: Connections,
  { breakpoints = [], onStop }: Pick<RunOptions, "breakpoints" | "onStop">,
  trace: Trace,
): Promise<void> {
  const [channel, unused] = sockets;
  input.end();
  unused.destroy();
  channel.write(`${breakpoints.map((...each) => orderOf(workspace, ...each)).join("")}\n`);
  const reader = createInterface({ input: channel }).on("error", () => {});
  channel.on("close", () => reader.close());
  const lines = reader[Symbol.asyncIterator]();
  const next = async (): Promise<string | undefined> => (await lines.next().catch(() => undefined))?.value;
  async function read(address: bigint, length: number): Promise<Buffer> {
    channel.write(`${address.toString(16)} ${length}\n`);
    return Buffer.from((await next())?.split(" ")[1] ?? "", "hex");
  }

  let images: Image[] = [];
  try {
    for (let line = await next(); line !== undefined; line = await next()) {
      const [event, first = "", ...rest] = line.split(" ");
      if (event === "image") images.push({ path: rest.join(" "), offset: BigInt(`0x${first}`) });
      if (event !== "stop") {
        record(trace, line);
        continue;
      }
      const registers = Buffer.from(rest[0] ?? "", "hex");
      await onStop?.({ key: breakpoints[Number(first)]?.key ?? "", registers, images, read });
      images = [];
      channel.write("\n");
    }
  } finally {
    channel.destroy();
  }
}

function record(trace: Trace, line: string): void {
  const [event, ...words] = line.split(" ");
  const [first = 0, second = 0, third = 0] = words.map(Number);
  const rest = words.join(" ");
  if (event === "untraced") trace.untraced = `ptrace is not allowed here (${rest})`;
  else if (event === "code-unwritable") trace.untraced = "breakpoints cannot be set here";
  else if (event === "ended") trace.status = first;
  else if (event === "left-running") trace.leftRunning = true;
  else if (event === "set-user-id") trace.needsPrivileges = true;
  else if (event === "binary") trace.binaries.add(rest);
  else if (event === "read") trace.files.set(rest.slice(2), true);
  else if (event === "opened") trace.files.set(rest.slice(2), trace.files.get(rest.slice(2)) ?? false);
  else if (event === "killed") trace.killedBy.set(first, second);
  else if (event === "exited") trace.exitStatus.set(first, second);
  else if (event === "hit") trace.hits.push({ breakpoint: first, process: second, result: third });
  else if (event === "print") {
    const text = trace.printed.get(first) ?? "";
    if (text.length < MOST_PRINTED) trace.printed.set(first, text + Buffer.from(words[1] ?? "", "hex").toString());
  } else if (event === "signal" && trace.signals.length < MOST_SIGNALS && /^[0-9a-f]+$/.test(words[2] ?? "")) {
    trace.signals.push({
      process: first,
      signal: second,
      address: BigInt(`0x${words[2]}`),
      binary: words.slice(3).join(" "),
    });
  }
}
