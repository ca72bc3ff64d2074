import QuickLRU from "quick-lru";
import type { Snapshot } from "../snapshot.js";

/** Caches up to `capacity` results per snapshot, which is immutable. The least recently used are evicted first. */
export function memoize<Value>(
  capacity: number,
  compute: (snapshot: Snapshot, key: string) => Value,
): (snapshot: Snapshot, key: string) => Value {
  const memos = new WeakMap<Snapshot, QuickLRU<string, Value>>();
  return (snapshot, key) => {
    // QuickLRU holds up to twice its `maxSize`, so it gets half the capacity.
    const memo = memos.get(snapshot) ?? new QuickLRU<string, Value>({ maxSize: capacity / 2 });
    memos.set(snapshot, memo);
    if (memo.has(key)) return memo.get(key) as Value;
    const value = compute(snapshot, key);
    memo.set(key, value);
    return value;
  };
}
