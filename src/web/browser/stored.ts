import { useSyncExternalStore } from "react";

/** A browser stores only a few megabytes for a site, so a longer value lasts just until the page is reloaded. */
const LONGEST_STORED = 400_000;

const values = new Map<string, unknown>();
const listeners = new Set<() => void>();

function notify(): void {
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

// Another tab has written to the storage, so drop the cached value.
addEventListener("storage", ({ key }) => {
  if (key) values.delete(key);
  notify();
});

export function readStored<Value>(storage: Storage, key: string): Value | undefined {
  if (!values.has(key)) values.set(key, JSON.parse(storage.getItem(key) ?? "null") ?? undefined);
  return values.get(key) as Value | undefined;
}

export function writeStored(storage: Storage, key: string, value: unknown): void {
  values.set(key, value);
  const text = JSON.stringify(value ?? null);
  try {
    storage.removeItem(key);
    if (text.length <= LONGEST_STORED) storage.setItem(key, text);
  } catch {
    // The storage is full, so the value is kept only in memory.
  }
  notify();
}

/** State that outlasts its view: in `sessionStorage` for this tab, or in `localStorage` for all. */
export function useStored<Value>(storage: Storage, key: string): [Value | undefined, (value?: Value) => void] {
  const value = useSyncExternalStore(subscribe, () => readStored<Value>(storage, key));
  return [value, (changed) => writeStored(storage, key, changed)];
}
