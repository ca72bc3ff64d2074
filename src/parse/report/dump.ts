import type { Crash } from "../../contract/crash.js";

/** What a report says of the machine's state, which a crash's `text` leaves out. */
export interface Dump {
  /** The bytes around the program counter, and the place among them at which it stands. */
  code: { bytes: Buffer; at: number } | undefined;
  /** The address that faulted. */
  address: bigint | undefined;
  /** By a module's or a program's name, and under the empty name for the kernel. */
  buildIds: Map<string, string>;
}

const ADDRESSES = [
  /null-ptr-deref in range \[0x([0-9a-f]+)/,
  /(?:Read|Write) of size \d+ at addr ([0-9a-f]+)/,
  /(?:NULL pointer dereference|page fault|paging request),? (?:for |at )?(?:virtual )?(?:address:? )?(?:0x)?([0-9a-f]{8,16})\b/,
  /SEGV on unknown address 0x([0-9a-f]+)/,
  /\bCR2: ([0-9a-f]{16})/,
];

/** x86 prints bytes, and marks one with <>. Other architectures print words, and mark one with () or <>. */
function readCode(text: string): Dump["code"] {
  const words = /\bCode: ((?:[<(]?[0-9a-f]{2,8}[>)]? ?){4,})/.exec(text)?.[1]?.trim().split(" ") ?? [];
  const marked = words.findIndex((word) => /^[<(]/.test(word));
  const parts = words.map((word) => Buffer.from(word.replace(/\W/g, ""), "hex").reverse());
  return marked < 0 ? undefined : { bytes: Buffer.concat(parts), at: Buffer.concat(parts.slice(0, marked)).length };
}

/** `lines` are those of the whole report, whatever their prefixes. */
export function readDump(lines: string[], { firstLine, lastLine }: Crash): Dump {
  const text = lines.slice(firstLine - 1, lastLine).join("\n");
  const address = ADDRESSES.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
  const ids = [
    ...text.matchAll(/\[(\w+) ([0-9a-f]{40})\]/g),
    ...text.matchAll(/([^/\s(]{1,255})\+0x[0-9a-f]+\) \(BuildId: ([0-9a-f]{16,64})\)/g),
    ...text.matchAll(/\bComm: ().{0,300} ([0-9a-f]{40})\s*$/gm),
  ];
  // The code of the program that made the system call comes later, below its own registers.
  const [ofKernel = ""] = text.split(/\bRIP: 00[23]3:/);
  return {
    code: readCode(ofKernel),
    address: address ? BigInt(`0x${address}`) : undefined,
    buildIds: new Map(ids.map(([, name = "", id = ""]) => [name, id])),
  };
}
