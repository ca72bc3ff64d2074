import type { Snapshot } from "../snapshot.js";

/** Remembers up to `capacity` answers for each snapshot, which never changes. The oldest are forgotten first. */
export function memoize<Value>(
  capacity: number,
  compute: (snapshot: Snapshot, key: string) => Value,
): (snapshot: Snapshot, key: string) => Value {
  const memos = new WeakMap<Snapshot, { young: Map<string, Value>; old: Map<string, Value> }>();
  return (snapshot, key) => {
    const memo = memos.get(snapshot) ?? { young: new Map<string, Value>(), old: new Map<string, Value>() };
    memos.set(snapshot, memo);
    if (memo.young.has(key)) return memo.young.get(key) as Value;
    const value = memo.old.has(key) ? (memo.old.get(key) as Value) : compute(snapshot, key);
    if (memo.young.size >= capacity / 2) [memo.old, memo.young] = [memo.young, new Map()];
    memo.young.set(key, value);
    return value;
  };
}
