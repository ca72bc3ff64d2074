import type { Duplex } from "node:stream";
import { packetOf, readPackets } from "./packets.js";

/** Where a binary is in memory: all of it moved by an offset, or a module's sections one by one. */
export interface Image {
  path: string;
  offset?: bigint;
  sections?: Map<string, bigint>;
}

/** A program's thread or a guest's processor, stopped at a breakpoint. */
export interface Stop {
  key: string;
  /** The general registers and the program counter, in gdb's order. */
  registers: Buffer;
  images: Image[];
  /** Reads memory. The result is empty where nothing is mapped. */
  read(address: bigint, length: number): Promise<Buffer>;
}

/**
 * A read-only gdb stub that serves the registers and memory of the current stop. gdb cannot write, call functions or
 * send QEMU commands through it, so untrusted expressions are safe to evaluate.
 */
export async function serveStops(socket: Duplex, stopped: () => Stop | undefined): Promise<void> {
  async function answer(request: string): Promise<string> {
    const [, address, length = ""] = /^m([0-9a-f]+),([0-9a-f]+)$/.exec(request) ?? [];
    if (address) {
      const bytes = await stopped()?.read(BigInt(`0x${address}`), Number.parseInt(length, 16));
      return bytes?.length ? bytes.toString("hex") : "E14";
    }
    if (request === "g") return stopped()?.registers.toString("hex") ?? "E01";
    if (request === "?") return "S05";
    if (request.startsWith("qSupported")) return "PacketSize=800";
    if (request.startsWith("H")) return "OK";
    return /^[GMPX]/.test(request) ? "E01" : "";
  }
  const receive = readPackets(socket);
  for (let request = await receive(); request !== undefined; request = await receive())
    socket.write(packetOf(await answer(request)));
}
