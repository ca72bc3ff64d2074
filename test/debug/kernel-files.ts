import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { temporaryFolder } from "../support/repository.js";

/** No debug package has this release. */
export const RELEASE = "6.1.0-7-test";

export const QUEUE = `struct queue { long head, tail; };
struct device { long id; struct queue *queue; };

static inline __attribute__((always_inline)) long tail_of(struct queue *queue)
{
	return *(volatile long *)&queue->tail * 3 + queue->head;
}

__attribute__((noipa)) long queue_length(struct queue *queue)
{
	return tail_of(queue);
}

__attribute__((noipa)) void take_lock(long *lock)
{
	lock[1] = 1;
}
`;

export const DRIVER = `struct queue;
struct port { long id; struct queue *queue; long lock[2]; void (*done)(void); };
struct card { long id; struct port *port; };
long queue_length(struct queue *queue);
void take_lock(long *lock);
long polls;

long card_poll(struct port *port)
{
	queue_length(port->queue);
	return polls++;
}

long card_lock(struct card *card)
{
	take_lock(card->port->lock);
	return polls++;
}

long card_finish(struct port *port)
{
	port->done();
	return port->id;
}

long card_check(struct port *port)
{
	polls += 5;
	if (port->id == 7)
		__builtin_trap();
	return 0;
}
`;

const FLAGS = ["-g", "-O2", "-fno-pie", "-fcf-protection=none", "-fno-reorder-blocks-and-partition", "-nostdlib"];

function compile(files: Record<string, string>, output: string, flags: (folder: string) => string[]): string {
  const folder = temporaryFolder();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  execFileSync("cc", [...FLAGS, "-Wl,--build-id", "-o", output, ...flags(folder)], { cwd: folder });
  return join(folder, output);
}

/** An ELF file with what `decode` reads of a kernel. Its recorded paths are relative, as Debian's are. */
export function buildKernel({
  source = QUEUE,
  version = `${RELEASE} (a@b) #1 SMP Debian 6.1.20-1 (2023-03-19)`,
} = {}): string {
  const main = `const char linux_banner[] = "Linux version ${version}\\n";\nvoid start_kernel(void)\n{\n}\n`;
  const files = { "lib/queue.c": source, "init/main.c": main };
  return compile(files, "vmlinux", (folder) => [
    ...["-static", "-Wl,-e,start_kernel", `-fdebug-prefix-map=${folder}=debian/build`],
    ...Object.keys(files),
  ]);
}

/** The same of a module, which Kbuild compiles by absolute paths unless it lies in the kernel's tree. */
export function buildModule({ source = DRIVER, release = RELEASE, inTree = false } = {}): string {
  const fields = ["name=card", `vermagic=${release} SMP `, ...(inTree ? ["intree=Y"] : [])];
  const modinfo = `const char info[] __attribute__((section(".modinfo"))) = "${fields.join("\\0")}";\n`;
  const files = { "drivers/card/card.c": source, "drivers/card/card.mod.c": modinfo };
  return compile(files, "drivers/card/card.ko", (folder) => [
    "-r",
    ...Object.keys(files).map((path) => (inTree ? path : join(folder, path))),
  ]);
}

export const buildIdOf = (path: string): string =>
  /Build ID: (\w+)/.exec(execFileSync("readelf", ["-n", path], { encoding: "utf8" }))?.[1] ?? "";

const listings = new Map<string, { listing: string; text: Buffer }>();

/** What a kernel prints of the first instruction that matches: its frame, the frame that it returns to, and its code. */
export function printed(path: string, name: string, instruction: RegExp) {
  if (!listings.has(path)) {
    const copy = join(temporaryFolder(), "text");
    execFileSync("objcopy", ["-O", "binary", "-j", ".text", path, copy]);
    const listing = execFileSync("objdump", ["-d", "--no-show-raw-insn", path], { encoding: "utf8" });
    listings.set(path, { listing, text: readFileSync(copy) });
  }
  const { listing, text } = listings.get(path)!;
  const starts = [...listing.matchAll(/^(\w+) <(\w+)>:\n((?:.+\n)+)/gm)];
  const index = starts.findIndex((row) => row[2] === name);
  const [base, start, next] = [starts[0], starts[index], starts[index + 1]].map((row) => Number(`0x${row?.[1]}`));
  const rows = starts[index]![3]!.split("\n");
  const at = rows.findIndex((row) => instruction.test(row));
  const [address, after] = [rows[at], rows[at + 1]].map((row) => Number.parseInt(row!, 16));
  // A module's last function seems to fill its page.
  const size = (next || 0x1000) - start;
  const frameAt = (where: number): string => `${name}+0x${(where - start).toString(16)}/0x${size.toString(16)}`;
  const first = Math.max(0, address - base - 42);
  const bytes = [...text.subarray(first, address - base + 22)].map((byte) => byte.toString(16).padStart(2, "0"));
  const code = bytes.map((byte, place) => (first + place === address - base ? `<${byte}>` : byte)).join(" ");
  return { frame: frameAt(address), returnsTo: frameAt(after), code };
}

export function oops({
  address = 8,
  counter = "",
  code = "",
  trace = [] as string[],
  machine = `${RELEASE} #1  Debian 6.1.20-1`,
  headline = "",
}): string {
  const lines = [
    headline || `BUG: kernel NULL pointer dereference, address: ${address.toString(16).padStart(16, "0")}`,
    `CPU: 0 PID: 9 Comm: sh Tainted: G           O       ${machine}`,
    `RIP: 0010:${counter}`,
    `Code: ${code || "Unable to access opcode bytes at 0xffffffffc0236fe6."}`,
    "Call Trace:",
    " <TASK>",
    ...trace.map((line) => (/^(?:RIP|Code)/.test(line) ? line : ` ${line}`)),
    "RIP: 0033:0x47b7a0",
    "Code: 00 00 0f 05 <48> 3d 00 f0 ff ff 77 58 c3",
    " </TASK>",
  ];
  return lines.map((line, index) => `[    7.${500_000 + index}] ${line}\n`).join("");
}
