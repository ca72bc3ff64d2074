import type { Duplex } from "node:stream";

/** QEMU's end of gdb's remote protocol. Requests may be made only while the guest is stopped. */
export interface GdbStub {
  /** Settles with the processor that stopped, or with undefined once QEMU has gone. */
  stopped(): Promise<string | undefined>;
  interrupt(): void;
  resume(): void;
  step(processor: string): Promise<void>;
  setBreakpoint(address: bigint, isSet: boolean): Promise<boolean>;
  /** The general registers, by their places in QEMU's list. */
  registers(): Promise<(place: number) => bigint>;
  read(address: bigint, length: number): Promise<Buffer>;
}

const MOST_BYTES_READ = 1024;

export function openGdbStub(socket: Duplex, breakpointBytes: number): GdbStub {
  const chunks = socket[Symbol.asyncIterator]();
  let received = "";

  function send(body: string): void {
    const checksum = Buffer.from(body).reduce((sum, byte) => sum + byte, 0) & 0xff;
    socket.write(`$${body}#${checksum.toString(16).padStart(2, "0")}`);
  }
  async function receive(): Promise<string | undefined> {
    for (;;) {
      const packet = /\$([^#]*)#../.exec(received);
      if (packet) {
        received = received.slice(packet.index + packet[0].length);
        socket.write("+");
        return packet[1];
      }
      const chunk = await chunks.next().catch(() => ({ done: true, value: "" }));
      if (chunk.done) return undefined;
      received += String(chunk.value);
    }
  }
  async function request(body: string): Promise<string> {
    send(body);
    return (await receive()) ?? "";
  }

  async function read(address: bigint, length: number): Promise<Buffer> {
    const parts: Buffer[] = [];
    for (let offset = 0; offset < length; offset += MOST_BYTES_READ) {
      const count = Math.min(MOST_BYTES_READ, length - offset);
      const answer = await request(`m${(address + BigInt(offset)).toString(16)},${count.toString(16)}`);
      parts.push(answer.length === count * 2 ? Buffer.from(answer, "hex") : Buffer.alloc(count));
    }
    return Buffer.concat(parts);
  }

  return {
    async stopped() {
      const packet = await receive();
      return packet && /^[TS]/.test(packet) ? (/thread:([\w.]+)/.exec(packet)?.[1] ?? "1") : undefined;
    },
    interrupt: () => void socket.write("\x03"),
    resume: () => send("c"),
    step: async (processor) => void (await request(`vCont;s:${processor}`)),
    setBreakpoint: async (address, isSet) =>
      (await request(`${isSet ? "Z" : "z"}0,${address.toString(16)},${breakpointBytes}`)) === "OK",
    async registers() {
      const bytes = Buffer.from(await request("g"), "hex");
      return (place) => (bytes.length >= place * 8 + 8 ? bytes.readBigUInt64LE(place * 8) : 0n);
    },
    read,
  };
}
