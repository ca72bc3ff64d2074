import type { Crash, Frame } from "../contract/crash.js";
import { isEntry } from "../parse/report/machinery.js";
import { familyOf, framesOf } from "../parse/report/same-bug.js";

/** Many unrelated bugs end in these, so a caller has to tell them apart. */
const SHARED_CODE =
  /^_*(?:rb_|timerqueue_|(?:en|de)queue_|remove_hrtimer|hrtimer_|h?list_|llist_|xas?_|idr_|radix_tree_|seq_(?:put|printf|write|vprintf)|v?s[cn]*printf|string|kref_|refcount_|kobject_|(?:get|put)_(?:pid|cred|task)|pid_v?nr|copy_|wake_up|rcu_|skb_|kfree_skb|hmap_|ovs_list_)/;

/**
 * The first function from the top that is neither shared code nor an entry point. Inlined frames are skipped, as most
 * logs lack them.
 */
function placeOf(frames: Frame[]): string | undefined {
  const physical = frames.filter(({ inlined }) => !inlined);
  return (physical.find((frame) => !SHARED_CODE.test(frame.function) && !isEntry(frame)) ?? physical[0])?.function;
}

/**
 * Keys for grouping: two crashes are one bug if they share a key. Every crash has one for its family of kinds and its
 * function. A use-after-free or double free also has one for where the object was allocated and freed, whoever then
 * used it.
 */
export function bugKeys(crash: Crash): string[] {
  const [allocated, freed] = (["allocated", "freed"] as const).map((role) =>
    framesOf(crash, role)
      .filter(({ inlined }) => !inlined)
      .slice(0, 2)
      .map((frame) => frame.function)
      .join(" "),
  );
  const places = [crash.frames, framesOf(crash, "racer")].flatMap((frames) => placeOf(frames) ?? []).sort();
  const isFreed = /after-free|double-free/.test(crash.kind) && allocated && freed;
  return [
    `${familyOf(crash.kind)} ${places.join(" ") || crash.title}`,
    ...(isFreed ? [`object ${allocated}, ${freed}`] : []),
  ];
}
