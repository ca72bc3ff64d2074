import type { Duplex } from "node:stream";

/** Frames a message as a packet of gdb's remote protocol. */
export function packetOf(body: string): string {
  const checksum = Buffer.from(body).reduce((sum, byte) => sum + byte, 0) & 0xff;
  return `$${body}#${checksum.toString(16).padStart(2, "0")}`;
}

/** Returns a function that gives the next packet, or undefined once the other end has gone. */
export function readPackets(socket: Duplex): () => Promise<string | undefined> {
  const chunks = socket[Symbol.asyncIterator]();
  let received = "";
  return async () => {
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
  };
}
