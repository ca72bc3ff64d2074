import { setImmediate } from "node:timers/promises";
import { DETAILS_NOTE } from "../../contract/call-details.js";
import type { Handler } from "../context.js";
import { pageOf } from "../paging.js";
import type { Snapshot } from "../snapshot.js";
import { detailsAlong } from "./call-details.js";
import { callSites } from "./call-lists.js";
import { type Call, callablesSeenFrom, calleesOf, callersOf } from "./calls.js";
import type { Found } from "./definitions.js";
import { findOrExpand, requireDefinition } from "./made-definitions.js";
import { readName } from "./names.js";
import { foldersSeenFrom } from "./platforms.js";
import { isFileLocal, remoteness, variantsOf } from "./ranking.js";

/** The search gives up after examining this many calls, and says so in a note. */
const MAX_CALLS = 60_000;
const MAX_CHAINS = 1000;
const CALLS_BETWEEN_PAUSES = 500;
/** The placeholder line number of a function that the tree does not define. */
const OUTSIDE = 0;

/** A function, with the variants that share its name and linkage. */
interface Node {
  key: string;
  definitions: readonly Found[];
  /** The calls by which the search first reached this node, each with the node that it came from. */
  arrivals: { call: Call; node: Node }[];
}

interface Side {
  reached: Map<string, Node>;
  frontier: Node[];
  /** Each call at a node, with the definitions at its other end. */
  neighbours(node: Node): Iterable<{ call: Call; definitions: readonly Found[] }>;
}

interface PathOptions {
  depth: number;
  direct?: boolean | undefined;
  arch?: string | undefined;
  os?: string | undefined;
  signal?: AbortSignal | undefined;
}

const keyOf = (found: Found): string => (isFileLocal(found) ? `${found.path}:${found.name}` : found.name);

/** Finds the shortest call chains by bidirectional breadth-first search, always expanding the smaller frontier. */
async function findCallPaths(
  snapshot: Snapshot,
  from: Found,
  to: Found,
  options: PathOptions,
): Promise<{ chains: Call[][]; gaveUp: boolean }> {
  const { forward, backward } = sidesOf(snapshot, from, to, options);
  let looked = 0;
  for (let length = 1; length <= options.depth; length++) {
    const [side, other] =
      forward.frontier.length <= backward.frontier.length ? [forward, backward] : [backward, forward];
    const found = new Map<string, Node>();
    for (const node of side.frontier) {
      for (const { call, definitions } of side.neighbours(node)) {
        if (++looked % CALLS_BETWEEN_PAUSES === 0) await setImmediate(undefined, { signal: options.signal });
        if (looked > MAX_CALLS) break;
        const key = definitions[0] && keyOf(definitions[0]);
        // Skip a visited node unless the other side has reached it too: a chain from a function to itself returns to
        // its start.
        if (!key || (side.reached.has(key) && !other.reached.has(key))) continue;
        const next = found.get(key) ?? { key, definitions, arrivals: [] };
        found.set(key, next);
        if (next.arrivals.at(-1)?.node !== node) next.arrivals.push({ call, node });
      }
      if (looked > MAX_CALLS) break;
    }
    side.frontier = [...found.values()];
    const chains = side.frontier.flatMap((node) => {
      const met = other.reached.get(node.key);
      return met ? (side === forward ? join(node, met) : join(met, node)) : [];
    });
    const indirections = (chain: Call[]): number => chain.filter(({ via }) => via).length;
    chains.sort((one, another) => indirections(one) - indirections(another));
    if (chains.length > 0 || looked > MAX_CALLS)
      return { chains: chains.slice(0, MAX_CHAINS), gaveUp: looked > MAX_CALLS };
    for (const node of side.frontier) side.reached.set(node.key, node);
  }
  return { chains: [], gaveUp: false };
}

function sidesOf(
  snapshot: Snapshot,
  from: Found,
  to: Found,
  { direct, arch, os }: PathOptions,
): Record<"forward" | "backward", Side> {
  const isNear = (path: string): boolean =>
    [from, to].some((end) => remoteness(path, { file: end.path, arch, os }) === 0);
  const folders = [from, to].flatMap((end) => foldersSeenFrom({ file: end.path, arch, os }));
  const resolve = (name: string, file: string): Found[] => {
    if (name === to.name && to.startLine === OUTSIDE) return [to];
    const seen = callablesSeenFrom(snapshot, name, { file, arch, os }).filter(({ path }) => isNear(path));
    const variants = variantsOf(seen);
    return seen.filter(({ path }) => path === file || !variants.isDisplaced(path, folders));
  };
  const start = (definition: Found): Pick<Side, "reached" | "frontier"> => {
    const variants = resolve(definition.name, definition.path);
    const node = { key: keyOf(definition), definitions: variants.length > 0 ? variants : [definition], arrivals: [] };
    return { reached: new Map([[node.key, node]]), frontier: [node] };
  };
  // Indirect calls matched only by member name (`?.member`) are skipped, as they would link almost any two functions.
  const isSure = (call: Call): boolean => !call.via?.startsWith("?") && isNear(call.path);

  return {
    forward: {
      ...start(from),
      *neighbours({ definitions }) {
        for (const definition of definitions) {
          for (const call of calleesOf(snapshot, definition, { direct })) {
            if (isSure(call)) yield { call, definitions: resolve(call.callee, call.storedIn ?? call.path) };
          }
        }
      },
    },
    backward: {
      ...start(to),
      *neighbours({ definitions: [definition] }) {
        for (const call of definition
          ? callersOf(snapshot, definition.startLine === OUTSIDE ? definition.name : definition, { direct })
          : []) {
          if (isSure(call)) yield { call, definitions: resolve(call.caller, call.path) };
        }
      },
    },
  };
}

/** The call chains from a side's start to a node, each listed from that start. */
function waysTo(node: Node): Call[][] {
  if (node.arrivals.length === 0) return [[]];
  const ways: Call[][] = [];
  for (const { call, node: before } of node.arrivals) {
    if (ways.length < MAX_CHAINS) ways.push(...waysTo(before).map((way) => [...way, call]));
  }
  return ways;
}

function join(fromStart: Node, fromEnd: Node): Call[][] {
  const tails = waysTo(fromEnd).map((way) => way.toReversed());
  const heads = waysTo(fromStart).slice(0, Math.ceil(MAX_CHAINS / tails.length));
  return heads.flatMap((head) => tails.map((tail) => [...head, ...tail]));
}

/**
 * A placeholder for a function that the tree calls but does not define, such as a library's. It is treated as being in
 * the file where the chain starts.
 */
async function definedOutside(snapshot: Snapshot, text: string, from: Found): Promise<Found | undefined> {
  const { name, parent } = readName(text);
  if (parent || snapshot.code.referenceSpread(name) === 0 || (await findOrExpand(snapshot, text)).length > 0)
    return undefined;
  return { name, kind: "function", path: from.path, startLine: OUTSIDE, endLine: OUTSIDE };
}

export const callPaths: Handler<"call-paths"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const from = await requireDefinition(snapshot, input.from, input);
  const to =
    (await definedOutside(snapshot, input.to, from)) ??
    (await requireDefinition(snapshot, input.to, { arch: input.arch, os: input.os, file: from.path }));
  const { chains, gaveUp } = await findCallPaths(snapshot, from, to, { ...input, signal: context.signal });
  const page = pageOf(chains, input);
  const results = page.results.map((chain) => {
    const details = input.details ? detailsAlong(snapshot, chain) : [];
    const sites = callSites(snapshot, chain, "caller");
    return { steps: sites.map((site, at) => ({ ...site, calls: chain[at]?.callee ?? "", details: details[at] })) };
  });
  const end = to.startLine === OUTSIDE ? ", which the tree does not define" : ` in ${to.path}`;
  const notes = [`From ${from.name} in ${from.path} to ${to.name}${end}.`];
  if (gaveUp)
    notes.push(`The search stopped after ${MAX_CALLS} calls. Try \`direct\`, or functions nearer each other.`);
  else if (chains.length === 0) notes.push(`No chain has ${input.depth} calls or fewer.`);
  if (input.details && chains.length > 0) notes.push(DETAILS_NOTE);
  if (chains.length === MAX_CHAINS) notes.push(`Only ${MAX_CHAINS} chains are listed.`);
  return { ...page, results, ...snapshot.answer(notes) };
};
