// Holds the locks of `callers --details` against what a tree itself declares. A function that asserts a lock, or is
// annotated with one, should be seen to be called under a lock. No call should be seen to take a lock that it holds.
// npx tsx bench/code/locks.ts --home HOME [--repo NAME] [--rev REV] [--misses]
import { parseArgs } from "node:util";
import { createEvidence } from "../../src/api/evidence.js";
import { resolveHome } from "../../src/data/home.js";
import { detailsOf } from "../../src/evidence/symbols/call-details.js";
import { calleesOf, callersOf } from "../../src/evidence/symbols/calls.js";
import { definitionsInFile, type Found, linesOf } from "../../src/evidence/symbols/definitions.js";
import { INDEX_OPTIONS } from "../measure.js";

const { values } = parseArgs({ options: { ...INDEX_OPTIONS, misses: { type: "boolean" } } });
const evidence = createEvidence({ home: resolveHome(values.home) });
const snapshot = await evidence.context().snapshot(values);

const DECLARES_LOCK = /^\s*(?:OVS_REQUIRES|__must_hold|lockdep_assert_held|ASSERT\(MUTEX_HELD)\(|\.AssertHeld\(\)/m;
const TAKES_LOCK = /^(?:spin_lock(?:_bh|_irq)?|mutex_lock|mutex_enter|ovs_mutex_lock)$/;
const HEAD_LINES = 12;

const counts = { calls: 0, always: 0, maybe: 0, none: 0, takings: 0, takenTwice: 0 };
const report = (kind: string, path: string, line: number): unknown =>
  values.misses && console.log(kind, `${path}:${line}`);

function checkCallers(found: Found): void {
  for (const call of callersOf(snapshot, found, { direct: true })) {
    const locks = detailsOf(snapshot, call)?.locks ?? [];
    counts.calls++;
    counts[locks.some(({ always }) => always) ? "always" : locks.length > 0 ? "maybe" : "none"]++;
    if (locks.length === 0) report("none", call.path, call.line);
  }
}

function checkTakings(found: Found): void {
  for (const call of calleesOf(snapshot, found, { direct: true })) {
    if (!TAKES_LOCK.test(call.callee)) continue;
    const taken = /\(&?(.*)\);/.exec(linesOf(snapshot, call.path, call.line, call.line).join())?.[1];
    counts.takings++;
    if (!detailsOf(snapshot, call)?.locks.some(({ name, always }) => always && name === taken)) continue;
    counts.takenTwice++;
    report("twice", call.path, call.line);
  }
}

for (const { path } of snapshot.code.files()) {
  for (const found of definitionsInFile(snapshot, path).filter(({ kind }) => kind === "function")) {
    const head = linesOf(snapshot, path, found.startLine, Math.min(found.endLine, found.startLine + HEAD_LINES));
    if (DECLARES_LOCK.test(head.join("\n"))) checkCallers(found);
    checkTakings(found);
  }
}
console.log(counts);
evidence.close();
