import { posix } from "node:path";
import type { BoundFrame } from "../bind-frames.js";
import type { Candidates } from "../candidates.js";
import type { Outlines, Routine } from "../outlines.js";

/** From 0 for a function that only its own file can call, to about 2 for one that everything does. */
export function generality(outlines: Outlines, { name, path, isStatic }: Routine): number {
  return isStatic && !path.endsWith(".h") ? 0 : Math.log1p(outlines.spreadOf(name)) / 3;
}

const folderOf = ({ path }: Routine): string => posix.dirname(path);

/** Notes how each frame of one stack stands to the frames around it. The user of a library errs more than the library. */
export function noteChain(outlines: Outlines, peers: BoundFrame[], candidates: Candidates): void {
  const chain = peers.filter(({ part }) => part === "frames");
  for (const [place, { routine, inner, outer, frame, stack }] of chain.entries()) {
    const evidence = candidates.of(routine);
    const callee = peers.find((peer) => peer.frame === inner)?.routine;
    const caller = peers.find((peer) => peer.frame === outer)?.routine;
    const callsInner = inner !== undefined && routine.calls.has(inner.function);
    const isCalled = caller?.calls.has(routine.name) ?? false;
    const own = generality(outlines, routine);
    evidence.note("usesLibrary", callee ? generality(outlines, callee) - own : 0);
    // A return address is never a function's first byte: this is a pointer that lay on the stack.
    evidence.note("pointerOnly", frame.offset === 0 && inner !== undefined && place > 0);
    evidence.note("inModule", frame.size !== undefined && frame.module !== undefined);
    if (stack.role !== "access") continue;

    const below = chain.slice(place + 1).map((found) => found.routine);
    const above = chain.slice(0, place).map((found) => found.routine);
    const isIndirect = routine.references.some(({ kind }) => kind === "indirect-call");
    evidence.note("callsInner", callsInner);
    evidence.note("calledByOuter", isCalled);
    evidence.note("callback", caller !== undefined && !isCalled);
    evidence.note("dispatcher", callee !== undefined && !callsInner && isIndirect);
    evidence.note("leavesFile", callee !== undefined && callee.path !== routine.path);
    evidence.note("entersFile", caller !== undefined && caller.path !== routine.path);
    evidence.note("leavesFolder", callee !== undefined && folderOf(callee) !== folderOf(routine));
    evidence.note("entersFolder", caller !== undefined && folderOf(caller) !== folderOf(routine));
    evidence.note("callsOutOfTree", inner !== undefined && !callee);
    evidence.note("outermost", outer === undefined);
    evidence.note("framesBelow", Math.log1p(below.length) / 2);
    evidence.note("height", (below.length + 1) / chain.length);
    // A helper inherits the standing of the widely used function that it works for.
    const served = below.slice(0, 3).filter((other) => other.path === routine.path);
    evidence.note("servesLibrary", Math.max(0, ...served.map((other) => generality(outlines, other))));
    evidence.note("libraryBelow", Math.max(0, ...below.slice(0, 4).map((other) => generality(outlines, other))));
    evidence.note("mostSpecificYet", Math.min(1, ...above.map((other) => generality(outlines, other))) - own);
    evidence.note(
      "foldersAbove",
      Math.log1p(new Set(above.map(folderOf).filter((other) => other !== folderOf(routine))).size),
    );
  }
}
