import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { crash as crashSchema, MAX_REPORT_BYTES } from "../../src/contract/crash.js";
import { upstreamVersion } from "../../src/parse/report/machine.js";
import { MOST_CRASHES, parseReport, requireCrashes, sameBug } from "../../src/parse/report/parse-report.js";
import { quotedFrames } from "../../src/parse/report/quoted-frames.js";

const folder = new URL("../fixtures/reports/", import.meta.url);
const fixture = (name: string) => readFileSync(new URL(name, folder), "utf8");
const samples = readdirSync(folder).filter((name) => name.endsWith(".txt"));
const names = (frames: { function: string }[]) => frames.map((frame) => frame.function);
const reading = (text: string) =>
  parseReport(text).map(({ kind, title, stacks }) => ({
    kind,
    title,
    stacks: stacks.map(({ role, frames }) => [role, ...names(frames)]),
  }));

test.each(samples)("reads %s", (name) => {
  const expected = JSON.parse(fixture(name.replace(".txt", ".json")));
  const [crash] = requireCrashes(fixture(name));
  expect(crash).toMatchObject({ kind: expected.kind, function: expected.function });
  expect(names(crash.frames).slice(0, expected.frames.length)).toEqual(expected.frames);
});

describe("real output", () => {
  const console = fixture("lkdtm-console.log");

  test("lists every crash of a console, and takes no repeated register dump for one", () => {
    expect(parseReport(console, { bare: false }).map(({ title }) => title)).toEqual([
      "WARNING in lkdtm_WARNING",
      "WARNING in lkdtm_WARNING_MESSAGE",
      "kernel BUG in lkdtm_BUG",
      "KASAN: null-ptr-deref Write in lkdtm_EXCEPTION",
      "BUG: unable to handle kernel NULL pointer dereference in lkdtm_EXCEPTION",
      "KASAN: use-after-free Read in lkdtm_READ_AFTER_FREE",
      "KASAN: slab-out-of-bounds Write in lkdtm_SLAB_LINEAR_OVERFLOW",
      "KASAN: double-free in lkdtm_SLAB_FREE_DOUBLE",
      "BUG: corrupted list in lkdtm_CORRUPT_LIST_ADD",
      "BUG: corrupted list in lkdtm_CORRUPT_LIST_DEL",
      "WARNING: refcount bug in lkdtm_REFCOUNT_DEC_AND_TEST_NEGATIVE",
      "UBSAN: array-index-out-of-bounds in lkdtm_ARRAY_BOUNDS",
      "BUG: unable to handle kernel paging request in lkdtm_WRITE_RO",
      "BUG: unable to handle kernel NULL pointer dereference in execute_location",
      "BUG: unable to handle kernel paging request in lkdtm_VMALLOC_LINEAR_OVERFLOW",
      "BUG: scheduling while atomic in exit_to_user_mode_prepare",
      "kernel panic: dumptest",
    ]);
  });

  test("a clean boot holds no crash", () => {
    const boot = console.slice(0, console.indexOf("@@@"));
    expect(boot).toContain("Run /init");
    expect(parseReport(boot)).toEqual([]);
    expect(() => requireCrashes(boot)).toThrow(expect.objectContaining({ code: "no-crash", exitCode: 1 }));
  });

  test("a panic that a report causes is part of it", () => {
    expect(parseReport(fixture("kasan-pipe.log"))).toMatchObject([
      {
        title: "KASAN: slab-out-of-bounds Write in pipe_write",
        access: { type: "write", size: 8 },
        release: "6.1.195",
        architecture: "x86",
        taint: "",
        task: "repro",
        stacks: [{ role: "access" }, { role: "allocated", frames: { 0: { function: "pipe_resize_ring" } } }],
      },
    ]);
  });

  test.each([
    ["heap-overflow", "out-of-bounds", ["access read_name:8", "allocated make_name:6"]],
    ["stack-buffer-overflow", "out-of-bounds", ["access read_name:8", "origin main:13"]],
    ["double-free", "double-free", ["access drop_name:7", "freed drop_name:7", "allocated make_name:6"]],
    ["null", "null-deref", ["access read_name:8"]],
    ["leak", "memory-leak", ["access make_name:6"]],
    ["shift", "ubsan", ["access shift_left:9"]],
    ["assertion", "abort", ["access check_count:10"]],
    ["race", "data-race", ["access add_one:11", "racer add_one:11", "other main:25"]],
  ])("sanitizer: %s", (name, kind, tops) => {
    const [crash] = requireCrashes(fixture(`sanitizer-${name}.log`));
    expect(crash).toMatchObject({ kind, source: "program" });
    expect(crash.stacks.map(({ role, frames: [top] }) => `${role} ${top!.function}:${top!.line}`)).toEqual(tops);
  });
});

describe("however it is pasted", () => {
  const eachLine = (change: (line: string, index: number) => string) => (text: string) =>
    text.trimEnd().split("\n").map(change).join("\n");
  const wrapWords = (width: number) =>
    eachLine((line) => line.replace(new RegExp(`(.{1,${width}})(?: |$)`, "g"), "$1\n").trimEnd());
  const pastes: Record<string, (text: string) => string> = {
    "CRLF with a byte-order mark": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
    "CR only": (text) => text.replaceAll("\n", "\r"),
    "a Japanese syslog": eachLine((line, index) => `12月 25 10:00:${10 + (index % 50)} ホスト カーネル: ${line}`),
    "stacked prefixes": eachLine(
      (line, index) => `> > node-3 | 2025-01-14T13:05:41.${index}Z I, [vm#${index}] -- : ${line}`,
    ),
    "grep -n": eachLine((line, index) => `logs/run.log:${index + 95}:${line}`),
    "a fence amid prose": (text) =>
      `Subject: BUG: kernel NULL pointer dereference\n\nSee:\n\`\`\`\n${text}\`\`\`\nThanks`,
    "JSON lines": eachLine((line) => JSON.stringify({ PRIORITY: "4", MESSAGE: line, _HOSTNAME: "host" })),
    "one JSON string": (text) => JSON.stringify({ error: text }),
    HTML: (text) => text.replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\n", "<br>"),
    "a table": eachLine((line) => `| ${line} |`),
    CSV: eachLine((line) => `2025-01-14 13:05:41,host,4,"${line}"`),
    logfmt: eachLine((line) => `level=warning msg=${JSON.stringify(line)} vm=a`),
    "changing levels": eachLine((line, index) => `13:05:41 ${["INFO", "ERROR"][index % 2]} guest - ${line}`),
    "spelled-out colours": eachLine((line) => `^[[31m${line}^[[0m^M`),
    "Markdown escapes": eachLine((line) => line.replace(/[_[\]#*<>]/g, "\\$&")),
    "tabs for spaces": eachLine((line) => line.replace(/ {2,}/g, "\t")),
    "a Python list": (text) => `['${text.split("\n").join("', '")}']`,
    "all on one line": (text) => text.replaceAll("\n", " "),
    "every line twice": eachLine((line) => `${line}\n${line}`),
    "syslog, then wrapped": (text) => wrapWords(72)(eachLine((line) => `Jan 14 13:05:41 host kernel: ${line}`)(text)),
    "blank lines between": (text) => text.replaceAll("\n", "\n\n"),
    "no indentation": eachLine((line) => line.trim()),
    "newest first": (text) => text.trimEnd().split("\n").reverse().join("\n"),
    "other output between": eachLine((line, index) => (index % 3 ? line : `${line}\neth0: link is up`)),
    "wrapped at words": wrapWords(60),
    "cut at column 80": eachLine((line) => line.replace(/.{80}(?=.)/g, "$&\n")),
    "quoted-printable": (text) =>
      `Content-Transfer-Encoding: quoted-printable\n\n${text.replaceAll("=", "=3D").replace(/.{70}[^=\n]{3}/g, "$&=\n")}`,
  };
  const kasan = fixture("kasan-pipe.log");
  const originals = {
    kasan,
    "kasan without timestamps": kasan.replace(/^\[.{12}\] /gm, ""),
    oops: fixture("dmesg_x86_question_frames_suffixes_modules.txt"),
    arm32: fixture("arm32_logread_from_frames.txt"),
    powerpc: fixture("powerpc_nip_unreliable_frame.txt"),
    symbolised: fixture("decode_stacktrace_symbolised_kmsan.txt"),
    lockdep: fixture("lockdep_circular_journal_short_prefix.txt"),
    asan: fixture("sanitizer-double-free.log"),
    valgrind: fixture("user_valgrind_double_free.txt"),
  };

  describe.each(Object.entries(originals))("%s", (_, text) => {
    test.each(Object.entries(pastes))("%s", (_, paste) => {
      expect(reading(paste(text))).toEqual(reading(text));
    });
  });

  test("a lost start or end", () => {
    expect(parseReport(kasan.slice(kasan.indexOf("dump_stack_lvl"), kasan.indexOf("The buggy")))).toMatchObject([
      { function: "pipe_write", stacks: [{ role: "access" }, { role: "allocated" }] },
    ]);
    expect(parseReport(kasan.slice(0, kasan.indexOf("CPU:")))).toMatchObject([
      { kind: "out-of-bounds", function: "pipe_write" },
    ]);
  });
});

describe("other forms", () => {
  test.each([
    [
      "riscv",
      `Unable to handle kernel NULL pointer dereference at virtual address 0000000000000008
Oops [#1]
epc : ring_pop+0x1c/0x60
 ra : ring_drain+0x2a/0x80
epc : ffffffff80412a10 ra : ffffffff80412b00 sp : ff20000000123d40
 gp : ffffffff81500000 tp : ff60000001a00000 t0 : 0000000000000000
[<ffffffff80412a10>] ring_pop+0x1c/0x60
[<ffffffff80412b00>] ring_drain+0x2a/0x80`,
      { kind: "null-deref", architecture: "riscv" },
    ],
    [
      "syzbot's inlined frames and a new-style warning",
      `WARNING: lib/ring.c:40 at ring_drain+0x2a/0x80 lib/ring.c:90, CPU#0: syz.0.1/51
RIP: 0010:ring_pop lib/ring.c:40 [inline]
RIP: 0010:ring_drain+0x2a/0x80 lib/ring.c:90
Call Trace:`,
      {
        kind: "warning",
        location: { file: "lib/ring.c", line: 40 },
        frames: [{ inlined: true, line: 40 }, { line: 90 }],
      },
    ],
    [
      "a hung task",
      `INFO: task worker:81 blocked for more than 143 seconds.
Call Trace:
 __schedule+0x2/0x9
 schedule+0x2/0x9
 schedule_preempt_disabled+0x2/0x9
 __mutex_lock.constprop.0+0x2/0x9
 ring_pop+0x1c/0x60
 ring_drain+0x2a/0x80
Showing all locks held in the system:
 #0: ffff888107a3c100 (&ring->lock){+.+.}-{3:3}, at: ring_fill+0x10/0x40`,
      { title: "INFO: task hung in ring_pop", task: "worker", stacks: [{}, { role: "other-lock" }] },
    ],
    [
      "KFENCE",
      `BUG: KFENCE: use-after-free read in ring_pop+0x1c/0x60
Use-after-free read at 0xffff8c3f2e2a0000 (in kfence-#79):
 ring_pop+0x1c/0x60
 ring_drain+0x2a/0x80
allocated by task 488 on cpu 2 at 33.871326s:
 ring_fill+0x10/0x40
freed by task 488 on cpu 2 at 33.871358s:
 ring_drop+0x10/0x40`,
      { title: "KFENCE: use-after-free read in ring_pop", stacks: [{}, { role: "allocated" }, { role: "freed" }] },
    ],
    [
      "a protection fault that KASAN explains",
      `Oops: general protection fault, probably for non-canonical address 0xdffffc0000000001: 0000 [#1] SMP KASAN
KASAN: null-ptr-deref in range [0x0000000000000008-0x000000000000000f]
RIP: 0010:ring_pop+0x1c/0x60
Call Trace:
 ring_drain+0x2a/0x80`,
      { kind: "null-deref", title: "general protection fault in ring_pop" },
    ],
    [
      "a stall seen from another CPU",
      `[  9.000001][    C0] rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:
[  9.000002][    C0] Sending NMI from CPU 0 to CPUs 1:
[  9.000003][    C1] NMI backtrace for cpu 1
[  9.000004][    C1] RIP: 0010:ring_pop+0x1c/0x60
[  9.000005][    C1] Call Trace:
[  9.000006][    C1]  ring_drain+0x2a/0x80`,
      { kind: "rcu-stall" },
    ],
    [
      "coredumpctl",
      `        Signal: 11 (SEGV)
       Message: Process 812 (ringd) of user 0 dumped core.
                Stack trace of thread 812:
                #0  0x00007f2b9d6e2c3a __strlen_avx2 (libc.so.6 + 0x15a7d)
                #1  0x000055d3f2a1c7e4 ring_pop (ringd + 0x27e4)
                #2  0x000055d3f2a1c800 n/a (ringd + 0x2800)
                #3  0x000055d3f2a1d102 ring_drain (ringd + 0x3102)`,
      { kind: "segv", source: "program" },
    ],
    [
      "names alone",
      "BUG: soft lockup - CPU#1 stuck for 23s!\nCall Trace:\n ring_pop\n ...\n ring_drain\n\nSo do not.",
      { kind: "soft-lockup" },
    ],
    [
      "gdb frames without addresses or arguments",
      "0 __GI_abort ()\n1 ring_assert_failure ()\n2 ring_pop ()\n3 in ring_drain ()   at lib/ring.c:90",
      { kind: "abort" },
    ],
    [
      "gdb frames whose second halves were lost",
      "0x0000000000792234 in ring_pop (ring=0x17b19d080) at\n0x00000000008b0784 in ring_drain (ring=0x17fffe100) at",
      { kind: "unknown" },
    ],
    [
      "valgrind's stacks without their headings",
      `at 0x40A1: ring_pop (ring.c:40)
by 0x40B1: ring_drain (ring.c:90)
at 0x4C2E: free (vg_replace_malloc.c:530)
by 0x40C1: ring_drop (ring.c:20)
at 0x4C2D: malloc (vg_replace_malloc.c:299)
by 0x40D1: ring_fill (ring.c:10)`,
      { stacks: [{ role: "access" }, { role: "freed" }, { role: "allocated" }] },
    ],
    [
      "numbers without #",
      "  0 0x4ede1d in ring_pop lib/ring.c:40\n  1 in ring_drain lib/ring.c:90",
      { kind: "unknown" },
    ],
  ])("%s", (_, text, expected) => {
    const crashes = parseReport(text);
    expect(crashes).toMatchObject([expected]);
    expect(names(crashes[0]!.frames)).toEqual(["ring_pop", "ring_drain"]);
  });

  test("a global variable that KASAN names is no frame", () => {
    const text = `BUG: KASAN: global-out-of-bounds in ring_pop+0x1c/0x60
Call Trace:
 ring_pop+0x1c/0x60
 ring_drain+0x2a/0x80
The buggy address belongs to the variable:
 ring_sizes+0xf0/0x100`;
    expect(reading(text)[0]?.stacks).toEqual([["access", "ring_pop", "ring_drain"]]);
  });

  test("marks modules from outside the tree", () => {
    const [crash] = requireCrashes(fixture("pstore_ramoops_levels_arm64.txt"));
    expect(crash.modules.filter(({ outOfTree }) => outOfTree)).toEqual([{ name: "examplewifi", outOfTree: true }]);
  });

  test.each([
    ["6.1.0-21-amd64", "6.1.90"],
    ["5.15.0-131-generic", "5.15"],
    ["6.5.6-300.fc39.x86_64", "6.5.6"],
    ["6.8.0-rc3-00012-gabcdef012345", "6.8.0-rc3"],
    ["2.6.26.5-45.fc9", "2.6.26.5"],
  ])("release %s is %s", (release, version) => expect(upstreamVersion(release)).toBe(version));
});

describe("what is no crash", () => {
  test.each([
    "We saw a BUG: the counter is off. A segmentation fault is likely.",
    "Spectre V2 : WARNING: Unprivileged eBPF is enabled\ncalling  a_init+0x0/0x10 @ 1\ncalling  b_init+0x0/0x10 @ 1",
    "ring.c:4:2: warning: unused variable\nring.c:9:1: error: expected ';'",
    "==7== ERROR SUMMARY: 0 errors from 0 contexts\n==7==    definitely lost: 0 bytes in 0 blocks",
  ])("%s", (text) => expect(parseReport(text)).toEqual([]));

  test("on a console, neither a dumped stack nor a reproducer's own fault", () => {
    const text = "Call Trace:\n dump_stack+0x1/0x2\n ring_pop+0x1/0x2\nrepro[30]: segfault at 0 ip 0000000000401000";
    expect(parseReport(text)).not.toEqual([]);
    expect(parseReport(text, { bare: false })).toEqual([]);
  });
});

test("one bug is known again at other offsets and by a related kind, and another is not", () => {
  const text = fixture("kasan-pipe.log");
  const same = (other: string) => sameBug(requireCrashes(text)[0], requireCrashes(other)[0]);
  expect(same(text.replaceAll("0x484", "0x48c").replace("slab-out-of-bounds", "use-after-free"))).toBe(true);
  expect(same(text.replaceAll("pipe_write", "pipe_read"))).toBe(false);
  expect(same(text.replace("BUG: KASAN: slab-out-of-bounds in", "BUG: KCSAN: data-race in"))).toBe(false);
});

test("a crash's text keeps the object's size, and loses the dump of memory", () => {
  const [{ text }] = requireCrashes(fixture("kasan-pipe.log"));
  expect(text).toMatch(/80 bytes inside of\n 96-byte region/);
  expect(text).not.toMatch(/Memory state|fc fc/);
});

test("a commit message gives the frames that it quotes", () => {
  expect(quotedFrames(`pipe: mend it\n\n${fixture("kasan-pipe.log")}`).slice(0, 2)).toEqual([
    "pipe_write",
    "vfs_write",
  ]);
  expect(quotedFrames("pipe: mend pipe_write() in fs/pipe.c:12\n\nSee #12 and call it (size=0x10).")).toEqual([]);
});

describe("limits", () => {
  test("finds a crash deep in a log, with its line", () => {
    const log = "[    1.000000] usb 1-1: new device\n".repeat(50_000) + fixture("kasan-pipe.log");
    expect(parseReport(log)).toMatchObject([{ function: "pipe_write", firstLine: 50_002 }]);
  });

  test("stops at the most crashes, and refuses too much text", () => {
    const warning = "WARNING: CPU: 0 PID: 1 at a.c:1 f+0x1/0x2\n f+0x1/0x2\n g+0x1/0x2\n";
    expect(parseReport(warning.repeat(MOST_CRASHES + 5))).toHaveLength(MOST_CRASHES);
    expect(() => parseReport("x".repeat(MAX_REPORT_BYTES + 1))).toThrow(expect.objectContaining({ code: "too-large" }));
  });

  test("any mixture of torn reports gives well-formed crashes", () => {
    const lines = samples.flatMap((name) => fixture(name).split("\n"));
    const line = fc.constantFrom(...lines);
    const torn = fc.tuple(line, fc.nat(120), line).map(([one, cut, other]) => one.slice(0, cut) + other.slice(cut));
    const text = fc.array(fc.oneof(line, torn, fc.string({ unit: "binary" })), { maxLength: 80, size: "max" });
    const check = (picked: string[]) => {
      for (const crash of parseReport(picked.join("\n"))) {
        crashSchema.parse(crash);
        expect(crash.function).toBe(crash.frames[0]?.function ?? null);
        expect(crash.firstLine).toBeLessThanOrEqual(crash.lastLine);
      }
    };
    fc.assert(fc.property(text, check), { seed: 5, numRuns: 300 });
  });
});
