/** What a call does to a lock. */
export interface LockCall {
  effect: "takes" | "releases";
  /** What a lock call and its unlock call have in common: `spin` for `spin_lock_irqsave` and `raw_spin_unlock`. */
  family: string;
  /** Nothing may sleep while it is held. */
  atomic: boolean;
  /** For a call that can fail, the return value which means that it took the lock. */
  succeedsOn?: "true" | "zero" | "unknown" | undefined;
  /** The call disables something, such as interrupts or preemption, and names no lock. */
  isSection?: boolean;
}

export interface KnownLockCall extends LockCall {
  /** A well-known primitive, recognised by name. Any other call counts only if the tree has one of its `releasers`. */
  isPrimitive: boolean;
  releasers: string[];
  /** No word in the name means a lock, as in `pool_enter`, so its definition has to show that it takes one. */
  isVague?: boolean;
}

/** Calls that begin and end a stretch of atomic context. */
const SECTIONS: readonly [begins: RegExp, ends: RegExp, family: string][] = [
  [/^(raw_)?local_irq_(save|disable)$/, /^(raw_)?local_irq_(restore|enable)$/, "interrupts"],
  [/^local_bh_disable$/, /^local_bh_enable$/, "bottom halves"],
  [/^(preempt_disable(_notrace)?|get_cpu(_var|_ptr)?)$/, /^(preempt_enable\w*|put_cpu(_var|_ptr)?)$/, "preemption"],
  [/^(kmap_atomic|pagefault_disable)$/, /^(kunmap_atomic|pagefault_enable)$/, "page faults"],
];

/** Locks whose calls do not say `lock` and `unlock`. */
const IRREGULAR: readonly [takes: RegExp, releases: RegExp, family: string][] = [
  [/^down(_read|_write)?(_trylock|_interruptible|_killable|_timeout)?(_nested)?$/, /^up(_read|_write)?$/, "semaphore"],
  [/^lock_sock(_nested)?$/, /^release_sock$/, "sock"],
];

const SPINNING = /^(spin|read|write|bit_spin|arch_spin|local|rcu_read|rcu_read_sched)$/;
const SLEEPING = /^(mutex|rt_mutex|rw|rtnl|srcu_read|mtx|pthread_(mutex|rwlock|spin))$/;
const TAKES = /^(try)?(rd|wr|seq|r|w)?(try)?lock$/;
const RELEASES = /^(rd|wr|seq|r|w)?unlock$/;
const LOCK_NOUN = /lock$|^(mutex|r?rw|rrm)$/;
const MODIFIER = /^(raw|bh|irq|irqsave|irqrestore|nest(ed)?|lock|interruptible|killable|try|recursive|shared|io|at)$/;

/** What a call would do to a lock, going by its name. */
export function readLockName(name: string): KnownLockCall | undefined {
  if (!/lock|enter|exit|acquire|release|^down|^up|able|_irq_|_cpu|_atomic/i.test(name)) return undefined;
  const canFail = /try|interruptible|killable|^down_timeout/i.test(name);
  const isZero = /interruptible|killable|^down_t|^pthread_/.test(name);
  const succeedsOn = canFail ? (isZero ? "zero" : "true") : undefined;
  for (const table of [SECTIONS, IRREGULAR]) {
    const [takes, , family] = table.find(([one, other]) => one.test(name) || other.test(name)) ?? [];
    if (!takes || !family) continue;
    const [effect, isSection] = [takes.test(name) ? "takes" : "releases", table === SECTIONS] as const;
    return { effect, family, atomic: isSection, isSection, succeedsOn, isPrimitive: true, releasers: [] };
  }

  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .split("_")
    .filter(Boolean);
  const release = words.find((word) => RELEASES.test(word) || /^(exit|release)$/.test(word));
  const entry = words.find((word) => /^(try)?(enter|acquire)$/.test(word));
  const verb = release ?? entry ?? words.find((word) => TAKES.test(word));
  if (!verb) return undefined;
  const family = words.filter((word) => word !== verb && !MODIFIER.test(word)).join("_");
  const atomic = SPINNING.test(family);
  const isPrimitive = atomic || SLEEPING.test(family);
  const effect = release ? "releases" : "takes";
  const isVague = !words.some((word) => LOCK_NOUN.test(word));
  return {
    effect,
    family,
    atomic,
    succeedsOn,
    isPrimitive: isPrimitive && !isVague,
    isVague,
    releasers: release ? [] : releasersOf(name),
  };
}

const OPPOSITES: Readonly<Record<string, string>> = { lock: "unlock", enter: "exit", acquire: "release" };

/** The likely names of the matching unlock function. */
function releasersOf(name: string): string[] {
  const verbs = /(?:try_?)?(?:rd|wr)?(?:try)?(lock|enter|acquire)(?!.*(?:lock|enter|acquire))/i;
  const opposite = name.replace(verbs, (_, verb: string) => {
    const word = OPPOSITES[verb.toLowerCase()] ?? "";
    if (verb === verb.toUpperCase()) return word.toUpperCase();
    return verb === verb.toLowerCase() ? word : word.charAt(0).toUpperCase() + word.slice(1);
  });
  return [opposite.replace("irqsave", "irqrestore"), opposite.replace(/(_(nested|interruptible|killable|at))+$/, "")];
}

/** Calls which say that their first argument is held: as a statement, or (`TESTS_HELD`) inside an assertion. */
export const ASSERTS_HELD =
  /^lockdep_assert_held(_write|_read|_once|_exclusive)?$|^assert_(raw_)?spin_locked$|^AssertHeld$/;
export const TESTS_HELD = /^(MUTEX|RW_(LOCK|READ|WRITE))_HELD$|_is_(write_)?locked$|^lock(dep)?_is_held$/;
export const ASSERTION = /^(\w*_)?(assert|ASSERT|VERIFY)$/;

/** An annotation which says that the function is entered with a lock held. */
export const ENTERED_HOLDING =
  /\b(__must_hold|__releases|\w*REQUIRES|\w*_REQ_(?:RD|WR)LOCK|\w*LOCKS_REQUIRED)\s*\(([^()]+)\)/g;

/** The type of a C++ local that holds a lock for as long as it lives. */
export const GUARD_TYPE = /^(lock_guard|unique_lock|scoped_lock|shared_lock)$|[a-z](Lock|Locker|LockGuard)$/;

/** What Linux's `guard(KIND)` and `scoped_guard(KIND, ...)` hold. */
export function readGuard(kind: string): LockCall {
  const isSection = /^(irq|irqsave|preempt\w*)$/.test(kind);
  return { effect: "takes", family: kind, atomic: isSection || /spinlock|_lock|^rcu$/.test(kind), isSection };
}
