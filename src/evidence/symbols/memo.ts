import QuickLRU from "quick-lru";
import type { Snapshot } from "../snapshot.js";

/** Remembers up to `capacity` answers for each snapshot, which never changes. The oldest are forgotten first. */
export function memoize<Value>(
  capacity: number,
  compute: (snapshot: Snapshot, key: string) => Value,
): (snapshot: Snapshot, key: string) => Value {
  const memos = new WeakMap<Snapshot, QuickLRU<string, Value>>();
  return (snapshot, key) => {
    // It holds up to twice its size.
    const memo = memos.get(snapshot) ?? new QuickLRU<string, Value>({ maxSize: capacity / 2 });
    memos.set(snapshot, memo);
    if (memo.has(key)) return memo.get(key) as Value;
    const value = compute(snapshot, key);
    memo.set(key, value);
    return value;
  };
}
