import type { Duplex } from "node:stream";
import { packetOf, readPackets } from "../../debug/packets.js";

/** A client of QEMU's gdb stub. Requests may be made only while the guest is stopped. */
export interface GdbStub {
  /** Settles with the processor that stopped, counted from 1, or with undefined once QEMU has gone. */
  stopped(): Promise<number | undefined>;
  interrupt(): void;
  /** Lets these processors run, or all. */
  resume(processors?: number[]): void;
  step(processor: number): Promise<void>;
  setBreakpoint(address: bigint, isSet: boolean): Promise<boolean>;
  /** Reads the first `count` registers of the processor that stopped, in the stub's order. */
  registers(count: number): Promise<Buffer>;
  setRegisters(registers: Buffer): Promise<void>;
  /** Reads guest memory. The result is cut short at an unmapped address. */
  read(address: bigint, length: number): Promise<Buffer>;
}

const MOST_BYTES_READ = 1024;

export function openGdbStub(socket: Duplex, breakpointBytes: number): GdbStub {
  const receive = readPackets(socket);
  const send = (body: string): void => void socket.write(packetOf(body));
  async function request(body: string): Promise<string> {
    send(body);
    return (await receive()) ?? "";
  }

  async function read(address: bigint, length: number): Promise<Buffer> {
    const parts: Buffer[] = [];
    for (let offset = 0; offset < length; offset += MOST_BYTES_READ) {
      const count = Math.min(MOST_BYTES_READ, length - offset);
      const answer = await request(`m${(address + BigInt(offset)).toString(16)},${count.toString(16)}`);
      if (answer.length !== count * 2) break;
      parts.push(Buffer.from(answer, "hex"));
    }
    return Buffer.concat(parts);
  }

  return {
    async stopped() {
      const packet = await receive();
      if (!packet || !/^[TS]/.test(packet)) return undefined;
      return Number.parseInt(/thread:(?:p\w+\.)?(\w+)/.exec(packet)?.[1] ?? "1", 16);
    },
    interrupt: () => void socket.write("\x03"),
    resume: (processors) => send(processors ? `vCont${processors.map((id) => `;c:${id.toString(16)}`).join("")}` : "c"),
    step: async (processor) => void (await request(`vCont;s:${processor.toString(16)}`)),
    setBreakpoint: async (address, isSet) =>
      (await request(`${isSet ? "Z" : "z"}0,${address.toString(16)},${breakpointBytes}`)) === "OK",
    registers: async (count) => Buffer.concat([Buffer.from(await request("g"), "hex")], count * 8),
    setRegisters: async (registers) => void (await request(`G${registers.toString("hex")}`)),
    read,
  };
}
