import { posix } from "node:path";
import type { Frame } from "../contract/crash.js";
import { hex } from "./binutils.js";
import { CONNECT, type Gdb, gdbPath } from "./gdb.js";
import { type Image, type Stop, serveStops } from "./remote.js";

const DISPLAY = [
  ...["print frame-arguments none", "print elements 64", "print max-depth 2", "print repeats 4", "print null-stop on"],
  ...["backtrace past-main on", "remotetimeout 120", "stack-cache off", "code-cache off", "print symbol on"],
];
/** x86-64 has 17 general registers with the program counter, and arm64 has 33. */
const X86_64_BYTES = 17 * 8;

/** Inspects a stopped program or guest at source level, through gdb. */
export interface Inspector {
  /** Selects the stopped thread or CPU that later calls inspect. */
  enter(stop: Stop): Promise<void>;
  stack(depth: number): Promise<Frame[]>;
  /** Selects a frame by its index in the stack, where 0 is the innermost. */
  selectFrame(index: number): Promise<string>;
  /** The expression's value, or gdb's error message. */
  evaluate(expression: string): Promise<string>;
  variables(): Promise<string[]>;
  /** The members of an expression's type, with their offsets. */
  layout(expression: string): Promise<string>;
}

function loadCommand({ path, offset, sections }: Image): string {
  const named = [...(sections ?? [])].filter(([name, address]) => /^\.[\w.]+$/.test(name) && address !== 0n);
  const places = named.map(([name, address]) => `-s ${name} ${hex(address)}`);
  return ["add-symbol-file", gdbPath(path), ...(sections ? places : ["-o", hex(offset ?? 0n)])].join(" ");
}

export function createInspector(gdb: Gdb, top: string): Inspector {
  let current: Stop | undefined;
  let loaded: string[] = [];

  async function connect({ registers }: Stop): Promise<void> {
    serveStops(gdb.remote, () => current).catch(() => {});
    const architecture = registers.length === X86_64_BYTES ? "i386:x86-64" : "aarch64";
    for (const setting of [`architecture ${architecture}`, ...DISPLAY]) await gdb.ask(`set ${setting}`);
    await gdb.ask(CONNECT);
  }

  async function load(images: Image[]): Promise<void> {
    const commands = images.map(loadCommand);
    if (!loaded.every((command) => commands.includes(command))) {
      await gdb.ask("symbol-file");
      loaded = [];
    }
    for (const command of commands.filter((each) => !loaded.includes(each))) await gdb.ask(command);
    loaded = commands;
  }

  return {
    async enter(stop) {
      const isFirst = current === undefined;
      current = stop;
      if (isFirst) await connect(stop);
      await load(stop.images);
      await gdb.ask("maintenance flush register-cache");
      await gdb.ask("frame 0");
    },
    async stack(depth) {
      const rows = (await gdb.ask(`backtrace ${depth}`)).matchAll(
        /^#\d+ +(?:\S+ in )?(.+?) \(.*?(?: at (.+):(\d+))?$/gm,
      );
      const frames = [...rows].map(([, name = "", file, line]) => ({
        function: name,
        ...(file && { file: posix.normalize(file.replace(`${top}/`, "")), line: Number(line) }),
      }));
      // Drop trailing frames that have no symbol, since gdb only guesses at those.
      return frames.slice(0, frames.findLastIndex((frame) => frame.function !== "??") + 1);
    },
    selectFrame: (index) => gdb.ask(`frame ${index}`),
    evaluate: (expression) => gdb.ask(`output (${expression})`),
    layout: (expression) => gdb.ask(`ptype/o ${expression}`),
    async variables() {
      const lines = `${await gdb.ask("info args")}\n${await gdb.ask("info locals")}`.split("\n");
      return lines.filter((line) => / = /.test(line) && !line.startsWith("__"));
    },
  };
}
