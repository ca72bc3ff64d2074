import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { memberAt } from "../../src/debug/layout.js";
import { decode } from "../../src/triage/decode.js";
import { temporaryFolder } from "../support/repository.js";

const SOURCE = `struct counters { long sent, lost; };
struct port { char name[16]; union { int flags; }; struct counters counters; };
struct device { long id; struct { struct port *port; } link; };

static inline __attribute__((always_inline)) long lost_of(struct port *port)
{
	return *(volatile long *)&port->counters.lost;
}

__attribute__((noipa)) long report(struct device *device)
{
	return lost_of(device->link.port) + 1;
}

int main(void)
{
	static struct device device;

	return report(&device) > 2;
}
`;

function build(flags: string, source = SOURCE) {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "net.c"), source);
  execFileSync(
    "cc",
    ["-g", "-no-pie", "-fsanitize=address", "--param=asan-instrument-reads=0", flags, "-o", "net", "net.c"],
    { cwd: folder },
  );
  const { stderr } = spawnSync("./net", { cwd: folder, encoding: "utf8", env: { ASAN_OPTIONS: "symbolize=0" } });
  return { folder, report: stderr };
}
const decoded = (report: string, debug: string[]) => decode({ report, debug }, {} as never);

test.runIf(process.arch === "x64").each(["-O0", "-O2"])(
  "a program's offsets become lines and a member, with %s",
  async (flags) => {
    const { folder, report } = build(flags);
    const [crash] = (await decoded(report, [folder])).crashes;
    expect(crash.frames.slice(0, 3)).toMatchObject([
      { function: "lost_of", path: "net.c", line: 7, inlined: true },
      { function: "report", path: "net.c", line: 12 },
      { function: "main", path: "net.c", line: 19 },
    ]);
    expect(crash.access).toMatchObject({ type: "struct port", member: "counters", offset: 32 });
    expect(crash.access.pointer).toBe(flags === "-O2" ? "device->link.port" : "port");
  },
);

test("a program with another build id gives no line", async () => {
  const [crashed, other] = [build("-O2"), build("-O2", `\n\n${SOURCE}`)];
  const idOf = ({ folder }) =>
    /Build ID: (\w+)/.exec(execFileSync("readelf", ["-n", join(folder, "net")], { encoding: "utf8" }))[1];
  const report = crashed.report.replace(/(net\+0x\w+\))( \(BuildId.*)?/g, `$1 (BuildId: ${idOf(crashed)})`);
  expect((await decoded(report, [other.folder, crashed.folder])).crashes[0].frames[0]).toMatchObject({ line: 7 });
  const { crashes, notes } = await decoded(report, [other.folder]);
  expect(JSON.stringify(crashes[0].stacks)).not.toContain('"line"');
  expect(notes.join()).toContain("is not the build that crashed");
});

test("the instruction comes from the report's own bytes, and a file that is no build is refused", async () => {
  const report = `BUG: kernel NULL pointer dereference, address: 0000000000000018
RIP: 0010:probe+0x4/0x20
Code: 55 48 89 e5 <48> 8b 47 18 5d c3 cc cc cc cc
Call Trace:
 caller+0x10/0x30
`;
  expect(await decoded(report, [])).toMatchObject({
    crashes: [{ instruction: "mov 0x18(%rdi),%rax", access: null }],
    notes: [expect.stringContaining("No debug information was found for vmlinux.")],
  });
  await expect(decoded(report, [import.meta.filename])).rejects.toThrow(/not an ELF file/);
});

test.each([
  [0, ["name"]],
  [17, ["flags"]],
  [21, undefined],
  [32, ["counters", "lost"]],
  [40, ["done"]],
  [400, ["rest"]],
])("offset %i of a struct is %j", (offset, path) => {
  const listing = `/* offset      |    size */  type = struct port {
/*      0      |      16 */    char name[16];
/*     16      |       4 */    union {
/*                     4 */        int flags;

                                   /* total size (bytes):    4 */
                               };
/* XXX  4-byte hole      */
/*     24      |      16 */    struct counters {
/*     24      |       8 */        long sent;
/*     32      |       8 */        long lost;

                                   /* total size (bytes):   16 */
                               } counters;
/*     40      |       8 */    void (*done)(struct port *);
/*     48      |       0 */    char rest[];

                               /* total size (bytes):   48 */
                             }`;
  expect(memberAt(listing, offset)).toEqual(path && { type: "struct port", path });
});
