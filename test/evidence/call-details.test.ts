import { expect, test } from "vitest";
import { describeCall } from "../../src/contract/call-details.js";
import { createHome } from "../support/evidence.js";
import { createRepository } from "../support/repository.js";

/** Each body is that of a function with one call of `work`, and is followed by the locks and the context there. */
const LOCK_CASES: [body: string, expected: string][] = [
  ["spin_lock_irqsave(&d->lock, flags); work();", "d->lock, atomic yes"],
  ["spin_lock(&d->lock); spin_unlock(&d->lock); work();", ""],
  ["mutex_lock(&d->m); if (n) { mutex_unlock(&d->m); return 0; } work();", "d->m"],
  ["mutex_lock(&d->m); if (n) goto out; mutex_unlock(&d->m); return 0; out: work();", "d->m"],
  ["if (n) spin_lock(&d->lock); work();", "d->lock?, atomic maybe"],
  ["if (n) spin_lock(&d->lock); if (n) spin_unlock(&d->lock); work();", ""],
  ["if (n) mutex_lock(&a); else work();", ""],
  ["if (!mutex_trylock(&d->m)) return 0; work();", "d->m"],
  ["if (n && !spin_trylock(&d->lock)) work();", ""],
  ["err = mutex_lock_interruptible(&d->m); if (err < 0) { work(); }", ""],
  ["if (unlikely(mutex_lock_killable(&d->m))) return 0; work();", "d->m"],
  ["while (!spin_trylock(&d->lock)) relax(); work();", "d->lock, atomic yes"],
  ["for (;;) { mutex_lock(&a); if (n) break; mutex_unlock(&a); } work();", "a"],
  ["list_for_each(p, q) { mutex_lock(&a); if (n) { mutex_unlock(&a); continue; } mutex_unlock(&a); } work();", ""],
  ["switch (n) { case 1: mutex_lock(&a); break; default: work(); }", ""],
  ["do { down_read(&d->sem); } while (0); rcu_read_lock(); work();", "d->sem, rcu, atomic yes"],
  ["mutex_lock(&(d->m)); work();", "d->m"],
  ["preempt_disable(); work();", "atomic yes"],
  ["{ guard(spinlock)(&d->lock); } guard(mutex)(&a); work();", "a"],
  ["scoped_guard(spinlock_irq, &d->lock) { work(); }", "d->lock, atomic yes"],
  ["scoped_guard(mutex, &a) other(); work();", ""],
  ["lockdep_assert_held(&d->lock); work();", "d->lock, atomic yes"],
  ["ASSERT(MUTEX_HELD(&d->m)); ASSERT(!MUTEX_HELD(&a)); work();", "d->m"],
  ["mutex_enter(&d->m); rw_enter(&a, READER); rw_exit(&a); work();", "d->m"],
  ["dev_lock(d); work();", "d, atomic yes"],
  ["dev_lock(d); dev_unlock(d); spin_lock_init(&d->lock); get_lock(d); work();", ""],
  ["pool_enter(d); trace_enter(d); trace_exit(d); work();", "d"],
  ["pool_enter(d); pool_exit(d); work();", ""],
  ["lockdep_assert_held(&d->m); buffer_release(&d->m); work();", "d->m"],
  ["work(); mutex_unlock(&d->m);", "d->m?"],
  ["/* spin_lock(&a); */ spin_lock(work());", ""],
];

const RESULT_CASES: [body: string, expected: string][] = [
  ["work();", "ignored"],
  ["if (n) (void)work();", "ignored"],
  ["if (unlikely(work() < 0)) other();", "checked"],
  ["while (work()) ;", "checked"],
  ["if ((n = work())) other();", "checked"],
  ["n = work(); log(n); if (n) other();", "checked"],
  ["d->peer = work(); if (IS_ERR(d->peer)) other();", "checked"],
  ["if (d) n = work(); else n = other(); if (n) other();", "checked"],
  ["n = work(); n = other(); if (n) other();", "assigned"],
  ["struct dev *p = (struct dev *)work(); p->len = 0; if (!p) other();", "dereferenced"],
  ["return work();", "returned"],
  ["n = work(); other(); return n;", "returned"],
  ["other(1, work());", "passed"],
  ["d->len = 1 + work();", "used"],
];

const functions = (cases: string[][]) =>
  cases.map(([body], at) => `int f${at}(struct dev *d, int n) { ${body} }\n`).join("");

const repository = createRepository();
repository.commit("First", {
  "dev.h": `struct dev { spinlock_t lock; struct mutex m; };
static inline void dev_lock(struct dev *d) { spin_lock_bh(&d->lock); }
static inline void pool_enter(struct dev *d) { mutex_lock(&d->m); }
static inline void pool_exit(struct dev *d) { mutex_unlock(&d->m); }
static inline void trace_enter(struct dev *d) { }
static inline void dev_unlock(struct dev *d) { spin_unlock_bh(&d->lock); }
`,
  "locks.c": functions(LOCK_CASES),
  "results.c": functions(RESULT_CASES),
  "chain.c": `void sleep_now(void) { }
static void inner(struct dev *d) __must_hold(&d->m) { sleep_now(); }
static void relaxed(struct dev *dev) { spin_unlock(&dev->lock); sleep_now(); spin_lock(&dev->lock); }
static void expire(struct timer_list *timer) { sleep_now(); }
void outer(struct dev *d, struct ops *ops)
{
	timer_setup(&d->timer, expire, 0);
	spin_lock(&d->lock);
	inner(d);
	if (ops->pause(d))
		return;
}
struct ops table = { .pause = relaxed };
`,
  "pool.cc": "void Pool::Run() {\n  { std::lock_guard<std::mutex> held(mutex_); Step(); }\n  Step();\n}\n",
});
const { index, ask } = createHome();
await index(repository.path, { only: ["code"] });

const { results, notes } = await ask("callers", { name: "work", details: true });
const detailsIn = (path: string, at: number) =>
  results.find((site) => site.path === path && site.line === at + 1)!.details!;

test.each(LOCK_CASES.map((one, at) => [...one, at] as const))("locks in: %s", (_, expected, at) => {
  const { locks, atomic } = detailsIn("locks.c", at);
  const held = locks.map(({ name, always }) => (always ? name : `${name}?`));
  expect([...held, ...(atomic === "unknown" ? [] : [`atomic ${atomic}`])].join(", ")).toBe(expected);
});

test.each(RESULT_CASES.map((one, at) => [...one, at] as const))("the result in: %s", (_, expected, at) => {
  expect(detailsIn("results.c", at).result).toBe(expected);
});

test("details say that they are not proven, and come only when asked for", async () => {
  expect(notes).toContainEqual(expect.stringContaining("not proven"));
  expect((await ask("callers", { name: "work" })).results.filter(({ details }) => details)).toEqual([]);
});

const described = async (name: string) =>
  (await ask("callers", { name, details: true })).results.map(({ details }) => describeCall(details!));

test("annotations, callbacks, indirect calls and C++ guards", async () => {
  expect(await described("sleep_now")).toEqual([
    "holds d->m (__must_hold, line 2)",
    "no lock seen",
    "no lock seen; atomic: expire is a timer's callback",
  ]);
  expect(await described("relaxed")).toEqual([
    "holds d->lock (spin_lock, line 8); atomic: spin_lock at line 8; result checked",
  ]);
  expect(await described("Step")).toEqual([
    "holds mutex_ (lock_guard, line 2); result ignored",
    "no lock seen; result ignored",
  ]);
});

test("a chain carries its locks down, until a function drops one", async () => {
  const chains = await ask("call-paths", { from: "outer", to: "sleep_now", details: true });
  expect(chains.results.map(({ steps }) => describeCall(steps.at(-1)!.details!))).toEqual([
    "holds d->lock (spin_lock, in outer); holds d->m (__must_hold, line 2); atomic: spin_lock in outer",
    "no lock seen",
  ]);
});
