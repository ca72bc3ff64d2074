import { posix } from "node:path";
import type { BoundFrame } from "../bind-frames.js";
import type { Outlines, Routine } from "../outlines.js";
import type { SuspectTable } from "../suspect-table.js";

/** How widely used a function is: 0 if only its own file can call it, up to about 2 if everything does. */
export function generality(outlines: Outlines, { name, path, isStatic }: Routine): number {
  return isStatic && !path.endsWith(".h") ? 0 : Math.log1p(outlines.spreadOf(name)) / 3;
}

const folderOf = ({ path }: Routine): string => posix.dirname(path);

/**
 * Notes how each frame of a stack relates to its neighbours, since a bug is more often in a library's caller than in
 * the library.
 */
export function noteChain(outlines: Outlines, peers: BoundFrame[], candidates: SuspectTable): void {
  const chain = peers.filter(({ part }) => part === "frames");
  for (const [place, { routine, inner, outer, frame, stack }] of chain.entries()) {
    const featureSet = candidates.of(routine);
    const callee = peers.find((peer) => peer.frame === inner)?.routine;
    const caller = peers.find((peer) => peer.frame === outer)?.routine;
    const callsInner = inner !== undefined && routine.calls.has(inner.function);
    const isCalled = caller?.calls.has(routine.name) ?? false;
    const own = generality(outlines, routine);
    featureSet.note("usesLibrary", callee ? generality(outlines, callee) - own : 0);
    // A return address is never at offset 0, so such a frame is a function pointer that lay on the stack.
    featureSet.note("pointerOnly", frame.offset === 0 && inner !== undefined && place > 0);
    featureSet.note("inModule", frame.size !== undefined && frame.module !== undefined);
    if (stack.role !== "access") continue;

    const below = chain.slice(place + 1).map((found) => found.routine);
    const above = chain.slice(0, place).map((found) => found.routine);
    const isIndirect = routine.references.some(({ kind }) => kind === "indirect-call");
    featureSet.note("callsInner", callsInner);
    featureSet.note("calledByOuter", isCalled);
    featureSet.note("callback", caller !== undefined && !isCalled);
    featureSet.note("dispatcher", callee !== undefined && !callsInner && isIndirect);
    featureSet.note("leavesFile", callee !== undefined && callee.path !== routine.path);
    featureSet.note("entersFile", caller !== undefined && caller.path !== routine.path);
    featureSet.note("leavesFolder", callee !== undefined && folderOf(callee) !== folderOf(routine));
    featureSet.note("entersFolder", caller !== undefined && folderOf(caller) !== folderOf(routine));
    featureSet.note("callsOutOfTree", inner !== undefined && !callee);
    featureSet.note("outermost", outer === undefined);
    featureSet.note("framesBelow", Math.log1p(below.length) / 2);
    featureSet.note("height", (below.length + 1) / chain.length);
    // A helper counts as library code if a widely used function of the same file is just below it.
    const served = below.slice(0, 3).filter((other) => other.path === routine.path);
    featureSet.note("servesLibrary", Math.max(0, ...served.map((other) => generality(outlines, other))));
    featureSet.note("libraryBelow", Math.max(0, ...below.slice(0, 4).map((other) => generality(outlines, other))));
    featureSet.note("mostSpecificYet", Math.min(1, ...above.map((other) => generality(outlines, other))) - own);
    featureSet.note(
      "foldersAbove",
      Math.log1p(new Set(above.map(folderOf).filter((other) => other !== folderOf(routine))).size),
    );
  }
}
