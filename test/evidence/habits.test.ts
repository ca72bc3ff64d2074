import { describe, expect, test } from "vitest";
import { createHome } from "../support/evidence.js";
import { createRepository } from "../support/repository.js";

const repository = createRepository("other");
repository.commit("First", {
  "core/arch/arm/mm.c": "void flush(void) { arm_only(); }\nvoid arm_only(void) { }\n",
  "core/arch/arm/boot.c": "void arm_boot(void) { flush(); }\n",
  "core/arch/x86/mm.c": "void flush(void) { }\n",
  "core/arch/x86/boot.c": "void x86_boot(void) { flush(); }\n",
  "core/common/page.c": "void drop_page(void) { flush(); }\n",
  "module/os/freebsd/node.c": "int get_node(void) { return 1; }\n",
  "module/os/linux/node.c": "int get_node(void) { return 2; }\n",
  "lib/os/freebsd/mount.c": "int bsd_mount(void) { return get_node(); }\n",
  "lib/os/linux/mount.c": "int linux_mount(void) { return get_node(); }\n",
  "eal/freebsd/start.c": "void eal_start(void) { }\n",
  "eal/linux/eal.c": "void eal_start(void) { }\n",
  "eal/windows/eal.c": "void eal_start(void) { }\n",
  "bus/windows/pci.c": "void pci_start(void) { eal_start(); }\n",
  "eal/arm/time.h": "#define now() 1\n",
  "eal/loongarch/time.h": "#define now() 2\n",
  "eal/x86/time.h": "#define now() 3\n",
  "port/big/clock.c": "void clock_start(void) { }\n",
  "port/small/clock.c": "void clock_start(void) { }\n",
  "core/include/ops.h": `struct cpu_ops { int (*start)(int); void (*stop)(void); void (*idle)(void); void (*nap)(void); };
struct other_ops { int (*start)(int); };
#define patched_call(fn, args...) ({ asm volatile("call *%c0" :: "i" (&(fn))); })
#define RUN(what, ...) what(__VA_ARGS__)
#define LOGGED(fn) (log_it(), RUN(fn))
#define CPU_OP(name) cpu.name()
#define SHOW(what) print(#what)
`,
  "core/common/cpu.c": `static int start_one(int n) { return 0; }
static void stop_one(void) { }
static void idle_one(void) { }
static void nap_one(void) { }
struct cpu_ops cpu = { .start = start_one, .stop = stop_one, .idle = idle_one, .nap = nap_one };
int up(void) { return patched_call(cpu.start, 1); }
int elsewhere(struct other_ops *ops) { return patched_call(ops->start, 1); }
void down(void) { LOGGED(cpu.stop); }
void rest(void) { CPU_OP(idle); }
void show(void) { SHOW(cpu.nap); memset(0, 0, 0); }
`,
  "core/common/softirq.c": `static softirq_handler handlers[8];
void open_softirq(int nr, softirq_handler handler) { handlers[nr] = handler; }
void do_softirq(int nr) { (*handlers[nr])(); }
static void tick(void) { }
void setup(void) { open_softirq(0, tick); }
`,
  "core/common/stats.c": `struct stats { int hits; };
struct dev { struct stats st; struct stats *all; int len; };
void hit(struct dev *d) { d->st.hits++; }
void hit_all(struct dev *d) { d->all->hits++; }
void size(struct dev *d) { parse(&d->len); }
`,
  "db/table.h": "namespace db {\nclass Table {\n public:\n  int Get(int key) const;\n};\n}\n",
  "db/table.cc": `namespace db {
int Table::Get(int key) const { return Cache::Get(key); }
int Cache::Get(int key) { return 0; }
Table::~Table() { }
bool Table::operator()(int key) { return true; }
namespace { template <typename T> T Twice(T value) { return value; } }
int Scan(Table* table) { return table->Get(1) + table->flush(); }
}
`,
});

const { index, ask } = createHome();
await index(repository.path);

const first = async (request: Parameters<typeof ask<"def">>[1]) => (await ask("def", request)).results[0];
const callers = async (name: string, file?: string) =>
  (await ask("callers", { name, file })).results.map((site) => (site.via ? `${site.name} via ${site.via}` : site.name));

describe("platforms", () => {
  test.each([
    [{ name: "flush" }, "core/arch/x86/mm.c"],
    [{ name: "flush", file: "core/arch/arm/boot.c" }, "core/arch/arm/mm.c"],
    [{ name: "flush", arch: "arm64" }, "core/arch/arm/mm.c"],
    [{ name: "get_node" }, "module/os/linux/node.c"],
    [{ name: "get_node", file: "lib/os/freebsd/mount.c" }, "module/os/freebsd/node.c"],
    [{ name: "get_node", os: "freebsd" }, "module/os/freebsd/node.c"],
    [{ name: "eal_start" }, "eal/linux/eal.c"],
    [{ name: "eal_start", file: "bus/windows/pci.c" }, "eal/windows/eal.c"],
    [{ name: "now" }, "eal/x86/time.h"],
    [{ name: "now", arch: "aarch64" }, "eal/arm/time.h"],
    [{ name: "clock_start", file: "board/small/main.c" }, "port/small/clock.c"],
  ])("def %j", async (request, path) => {
    expect((await first(request))?.path).toBe(path);
  });

  test("a variant is called from its own platform and from common code", async () => {
    expect(await callers("flush", "core/arch/arm/mm.c")).toEqual(["arm_boot", "drop_page"]);
    expect(await callers("get_node", "module/os/freebsd/node.c")).toEqual(["bsd_mount"]);
    expect(await callers("eal_start", "eal/linux/eal.c")).toEqual([]);
  });

  test("a chain does not pass from one platform to another", async () => {
    expect((await ask("call-paths", { from: "arm_boot", to: "arm_only" })).results).toHaveLength(1);
    expect((await ask("call-paths", { from: "x86_boot", to: "arm_only" })).results).toEqual([]);
  });
});

test.each([
  ["start_one", ["up via cpu_ops.start"]],
  ["stop_one", ["down via cpu_ops.stop"]],
  ["idle_one", ["rest via cpu_ops.idle"]],
  ["nap_one", []],
  ["tick", ["do_softirq via handlers[]"]],
])("the callers of %s, through what the tree's own macros and functions do", async (name, expected) => {
  expect(await callers(name)).toEqual(expected);
  for (const caller of expected) {
    const { results } = await ask("callees", { name: caller.split(" ")[0]! });
    expect(results.map((site) => site.name)).toContain(name);
  }
});

test("a function that the tree does not define has callers, and can end a chain", async () => {
  expect(await callers("memset", "core/common/cpu.c")).toEqual(["show"]);
  const { results, notes } = await ask("call-paths", { from: "show", to: "memset" });
  expect([results.length, notes[0]]).toEqual([1, expect.stringContaining("the tree does not define")]);
});

test("writes include those to a part of a member, and an address that is taken is noted", async () => {
  const writers = async (name: string) => (await ask("refs", { name, use: "write" })).results.map((use) => use.name);
  expect(await writers("dev.st")).toEqual(["hit"]);
  expect(await writers("dev.all")).toEqual([]);
  expect(await writers("dev.st.hits")).toEqual(["hit", "hit_all"]);
  expect((await ask("refs", { name: "dev.len", use: "write" })).notes).toEqual([
    expect.stringContaining("address is taken at core/common/stats.c:5"),
  ]);
  expect((await ask("refs", { name: "dev.len" })).results).toMatchObject([{ name: "size", use: "address" }]);
});

describe("C++", () => {
  test.each([
    ["db::Table::Get", 2],
    ["Cache::Get", 3],
    ["db::Table::Get(int) const", 2],
    ["_ZNK2db5Table3GetEi", 2],
    ["db::Table::Get(std::vector<int> const&)::{lambda()#1}::operator()() const", 2],
    ["db::Table::Get(int)::$_0::operator()() const", 2],
    ["db::Table::~Table()", 4],
    ["db::Table::operator()(int)", 5],
    ["int db::(anonymous namespace)::Twice<int>(int)", 6],
    ["Scan", 7],
    ["other::Table::Get", undefined],
  ])("def %s", async (name, line) => {
    expect((await first({ name }))?.startLine).toBe(line);
  });

  test("a class in a header is a definition", async () => {
    expect(await first({ name: "class Table" })).toMatchObject({ path: "db/table.h", parent: "db", endLine: 5 });
  });

  test("a call that names another class, or is made on an object, is not one of a C function", async () => {
    expect(await callers("Table::Get")).toEqual(["Scan"]);
    expect(await callers("flush")).not.toContain("Scan");
  });

  test("triage finds the method of a frame", async () => {
    const report = `==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010 at pc 0x1 bp 0x2 sp 0x3
READ of size 4 at 0x602000000010 thread T0
    #0 0x401000 in db::Cache::Get(int) /src/db/table.cc:3:5
    #1 0x401100 in db::Scan(db::Table*) /src/db/table.cc:7:9
`;
    const { functions } = await ask("triage", { report });
    expect(functions[0]).toMatchObject({ name: "Get", path: "db/table.cc", line: 3 });
  });
});
