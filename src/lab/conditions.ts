// Conditions are faults that are injected into every run through breakpoints: --fail-alloc and --wait-at.

import { CallerError } from "../contract/errors.js";
import { describeConditions, failedAllocationOf, waitOf } from "../contract/experiments.js";
import type { FileDiff } from "../parse/diff/parse-diff.js";
import { type Location, locate } from "./debugger/locate.js";
import type { Breakpoint, Harness } from "./harness.js";
import { readCode } from "./reach/code.js";
import { lineAfter } from "./reach/moved-lines.js";
import type { Session } from "./session.js";

/** Limits on the number of waits and their total time, so that a wait on a hot line cannot stall the run. */
const WAITS = { most: 30, milliseconds: 10_000 };

/** Allocators that return NULL on failure, each with the index of its GFP flags argument if it has one. */
const ALLOCATORS: [name: RegExp, flags?: number][] = [
  [/^_*(?:alloc_pages|get_free_pages|get_zeroed_page|folio_alloc)(?:_noprof)?$/, 0],
  [/^_*(?:kv?malloc|vmalloc_node|kmem_cache_alloc|kstrdup)(?!_lru|_bulk)\w*$/, 1],
  [/^_*(?:krealloc|kv?memdup|kstrndup|kmem_cache_alloc_lru|devm_kmalloc)\w*$/, 2],
  [/^_*(?:alloc_skb|vmalloc)$/, 1],
  [/^(?:v[mz]alloc|vmalloc_user)(?:_noprof)?$/],
  [/^(?:__interceptor_)?(?:malloc|calloc|realloc|reallocarray|aligned_alloc|strn?dup)$/],
];

/** Breakpoints that fail the allocator calls in a function, including those in code that was inlined into it. */
async function failuresIn(session: Session, given: string, copies: Location[], key: string): Promise<Breakpoint[]> {
  const { name, nth } = failedAllocationOf(given);
  const binaries = [...new Set(copies.map(({ binary }) => binary))];
  const code = await readCode(session.binutils, binaries, [...new Set(copies.map(({ symbol }) => symbol))]);
  return code.flatMap(({ symbol, instructions }) =>
    instructions.flatMap(({ address, callee = "", text, places }, index): Breakpoint[] => {
      // `vmalloc` matches two patterns. The last is right: it takes no flags, unlike `__vmalloc`.
      const allocator = ALLOCATORS.findLast(([pattern]) => pattern.test(callee));
      if (!allocator || (symbol.function !== name && !places.some((place) => place.function === name))) return [];
      const length = /^(?:jmp|b\s)/.test(text) ? 0 : Number((instructions[index + 1]?.address ?? address) - address);
      const { binary, section } = symbol;
      return [{ key, kind: "fail", most: nth, length, flags: allocator[1], binary, section, address }];
    }),
  );
}

/** The breakpoints of each condition in the current build, which differs from the commit by `files`. */
async function placeConditions(session: Session, files: FileDiff[]): Promise<Map<string, Breakpoint[]>> {
  const { target } = session.request;
  const { failAlloc = [], waitAt = [] } = target;
  const waits = waitAt.map(waitOf);
  const diffOf = (path: string): FileDiff | undefined => files.find((file) => `/${file.path}`.endsWith(`/${path}`));
  const places = [
    ...failAlloc.map((given) => failedAllocationOf(given).name),
    ...waits.map(({ path, line }) => `${path}:${lineAfter(line, diffOf(path)).line}`),
  ];
  const locations = await locate(session, places);
  const placed = describeConditions(target).map(async (key, index): Promise<[string, Breakpoint[]]> => {
    const found = locations[index] ?? [];
    const wait = waits[index - failAlloc.length];
    if (!wait) return [key, await failuresIn(session, failAlloc[index] ?? "", found, key)];
    const { milliseconds } = wait;
    const most = Math.min(WAITS.most, Math.ceil(WAITS.milliseconds / milliseconds));
    return [key, found.map((location) => ({ ...location, key, kind: "wait", most, milliseconds }))];
  });
  return new Map(await Promise.all(placed));
}

/** A build's source, and how that differs from the commit. */
export interface Built {
  source: string;
  changes(): Promise<FileDiff[]>;
}

/** Wraps a harness's `run` so that every run of every build has the target's conditions injected. */
export function runUnderConditions(harness: Harness, session: () => Session, built: () => Built): Harness["run"] {
  const placed = new Map<string, Promise<Map<string, Breakpoint[]>>>();
  async function place({ changes }: Built): Promise<Map<string, Breakpoint[]>> {
    const files = await changes();
    const conditions = await placeConditions(session(), files);
    const [impossible] = [...conditions].find(([, breakpoints]) => breakpoints.length === 0) ?? [];
    // In a patched build this is no error, as the patch may rightly have removed the line or the allocation.
    if (!impossible || files.length > 0) return conditions;
    const remedy =
      "Name a line that is built, with debug information, or the function that itself calls the allocator.";
    throw new CallerError("bad-input", `This build has no place for ${impossible}.`, remedy);
  }

  return async (options, signal) => {
    const { source } = built();
    placed.set(source, placed.get(source) ?? place(built()));
    const conditions = [...((await placed.get(source)) ?? [])];
    const breakpoints = [...(options.breakpoints ?? []), ...conditions.flatMap(([, own]) => own)];
    const run = await harness.run({ ...options, breakpoints }, signal);
    const unmet = conditions.map(([key]) => key).filter((key) => !run.hits?.some((hit) => hit.key === key));
    const hits = options.breakpoints && run.hits?.filter((hit) => !conditions.some(([key]) => key === hit.key));
    return { ...run, hits, unmet };
  };
}
