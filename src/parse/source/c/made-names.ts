import type { DefinitionKind } from "../../../contract/source-facts.js";
import { withoutComments } from "../comments.js";

/**
 * What a macro defines, as names separated by spaces under each kind. `$1` is its first argument, or the last word of
 * it. A macro that is not listed is expanded: at once if the same file defines it, else when a name is not found.
 */
export type MadeNames = Partial<Record<DefinitionKind, string>> & {
  /** The type of its variable. */
  type?: string;
  weak?: true;
  /** The function's parameters follow the name as `type, name` pairs. */
  pairs?: true;
  /** The function's parameters that the macro supplies, with their types. */
  parameters?: Readonly<Record<string, string>>;
  /** The functions that the macro stores in struct members, each with its `struct.member`. */
  stores?: Readonly<Record<string, string>>;
};

const variable = (type: string, name = "$1"): MadeNames => ({ variable: name, type });
const attribute = (prefix: string, type: string, verbs: string): MadeNames => ({
  ...variable(type, `${prefix}_attr_$1`),
  stores: Object.fromEntries(verbs.split(" ").map((verb) => [`$1_${verb}`, `${type}.${verb}`])),
});
const attributes = (macro: string, prefix: string, type: string): [string, MadeNames][] => [
  [`${macro}(_ADMIN)?_RW`, attribute(prefix, type, "show store")],
  [`${macro}(_ADMIN)?_RO`, attribute(prefix, type, "show")],
  [`${macro}_WO`, attribute(prefix, type, "store")],
  [macro, variable(type, `${prefix}_attr_$1`)],
];

/** The first pattern that matches the whole of a macro's name applies. */
const RULES: readonly [pattern: string, made: MadeNames][] = [
  ["SYSCALL_DEFINE\\d?", { function: "sys_$1", pairs: true }],
  ["(COMPAT_SYSCALL|SYSCALL32)_DEFINE\\d", { function: "compat_sys_$1", pairs: true }],
  ["COND_SYSCALL", { function: "sys_$1", weak: true }],
  ["COND_SYSCALL_COMPAT", { function: "compat_sys_$1", weak: true }],
  ["cond_syscall", { function: "$1", weak: true }],
  ["(NOTRACE_)?BPF_CALL_\\d", { function: "$1", pairs: true }],
  ["DEFINE_IDTENTRY\\w*", { function: "$1", parameters: { regs: "pt_regs", error_code: "", vector: "" } }],
  ["DECLARE_IDTENTRY\\w*", { function: "asm_$2" }],
  ["DEFINE_INTERRUPT_HANDLER\\w*", { function: "$1", parameters: { regs: "pt_regs" } }],
  ["BPF_(PROG|KPROBE|KRETPROBE|KSYSCALL)|RTE_(INIT|FINI)(_PRIO)?|OVS_CONSTRUCTOR", { function: "$1" }],

  ["TRACE_EVENT(_FN|_CONDITION|_FN_COND|_RCU)?|DECLARE_TRACE\\w*", { tracepoint: "$1", function: "trace_$1" }],
  ["DEFINE_EVENT(_FN|_PRINT|_CONDITION)?", { tracepoint: "$2", function: "trace_$2" }],
  ["DECLARE_EVENT_CLASS", { tracepoint: "$1", struct: "trace_event_raw_$1" }],
  ["DEFINE_STATIC_CALL(_NULL|_RET0)?", variable("static_call_key")],

  ["DEFINE_PER_CPU\\w*|DEFINE_EARLY_PER_CPU\\w*|RTE_DEFINE_PER_LCORE", variable("$1", "$2")],
  ["DEFINE_MUTEX", variable("mutex")],
  ["DEFINE_RT_MUTEX", variable("rt_mutex")],
  ["DEFINE_SPINLOCK", variable("spinlock_t")],
  ["DEFINE_RAW_SPINLOCK", variable("raw_spinlock_t")],
  ["DEFINE_RWLOCK", variable("rwlock_t")],
  ["DEFINE_SEQLOCK", variable("seqlock_t")],
  ["DEFINE_SEMAPHORE|DECLARE_MUTEX(_LOCKED)?", variable("semaphore")],
  ["DECLARE_RWSEM", variable("rw_semaphore")],
  ["DEFINE_(STATIC_)?PERCPU_RWSEM", variable("percpu_rw_semaphore")],
  ["DEFINE_(STATIC_)?SRCU", variable("srcu_struct")],
  ["DECLARE_COMPLETION", variable("completion")],
  ["DECLARE_S?WAIT_QUEUE_HEAD", variable("wait_queue_head_t")],
  ["LIST_HEAD", variable("list_head")],
  ["HLIST_HEAD|(DEFINE|DECLARE)_(READ_MOSTLY_)?HASHTABLE", variable("hlist_head")],
  ["LLIST_HEAD", variable("llist_head")],
  ["DECLARE_WORK", variable("work_struct")],
  ["DECLARE_(DELAYED|DEFERRABLE)_WORK", variable("delayed_work")],
  ["DEFINE_TIMER", variable("timer_list")],
  ["DECLARE_TASKLET\\w*", variable("tasklet_struct")],
  ["DEFINE_XARRAY\\w*|RADIX_TREE", variable("xarray")],
  ["DEFINE_(SIMPLE|RUNTIME)_DEV_PM_OPS|(SIMPLE|UNIVERSAL)_DEV_PM_OPS", variable("dev_pm_ops")],
  ["_*DECLARE_FLEX_ARRAY", variable("$1", "$2")],
  [
    "DEFINE_(ID[AR]|STATIC_KEY_\\w+|RATELIMIT_STATE|WD_CLASS|WW_CLASS|KFIFO|IRQ_WORK|MTREE|KLIST)|PLIST_HEAD|" +
      "DECLARE_(BITMAP|KFIFO(_PTR)?|FAULT_ATTR|PCI_UNMAP_\\w+)|DEFINE_DMA_UNMAP_\\w+|__ETHTOOL_DECLARE_LINK_MODE_MASK|" +
      "(ATOMIC|BLOCKING|RAW|SRCU)_NOTIFIER_HEAD(_STATIC)?",
    { variable: "$1" },
  ],
  ["DEFINE_PCI_DEVICE_TABLE", variable("pci_device_id")],

  ...attributes("DEVICE_ATTR", "dev", "device_attribute"),
  ...attributes("DRIVER_ATTR", "driver", "driver_attribute"),
  ...attributes("CLASS_ATTR", "class", "class_attribute"),
  ...attributes("BUS_ATTR", "bus", "bus_attribute"),
  ["BIN_ATTR(_ADMIN)?(_R[OW]|_WO)?", variable("bin_attribute", "bin_attr_$1")],
  ["SENSOR_DEVICE_ATTR(_2)?(_R[OW]|_WO)?", { variable: "sensor_dev_attr_$1" }],
  ["IIO_DEVICE_ATTR(_R[OW]|_WO)?", variable("iio_dev_attr", "iio_dev_attr_$1")],
  ["ATTRIBUTE_GROUPS", variable("attribute_group", "$1_group $1_groups")],
  [
    "DEFINE_(PROC_)?SHOW_ATTRIBUTE",
    { function: "$1_open", variable: "$1_fops", stores: { $1_show: "seq_operations.show" } },
  ],
  ["DEFINE_(SIMPLE|DEBUGFS)_ATTRIBUTE(_SIGNED)?", { ...variable("file_operations"), function: "$1_open" }],
  ["module_\\w+_driver(_probe)?|module_driver|module_misc_device", { function: "$1_init $1_exit" }],
  ["builtin_\\w*driver(_probe)?|builtin_misc_device", { function: "$1_init" }],

  ["PAGEFLAG", { function: "Page$1 SetPage$1 ClearPage$1" }],
  ["__PAGEFLAG", { function: "Page$1 __SetPage$1 __ClearPage$1" }],
];

const COMPILED = RULES.map(([pattern, made]) => ({ pattern: new RegExp(`^(?:${pattern})$`), made }));
const ANY_RULE = new RegExp(`^(?:${RULES.map(([pattern]) => pattern).join("|")})$`);

export function madeNamesOf(macro: string): MadeNames | undefined {
  return ANY_RULE.test(macro) ? COMPILED.find(({ pattern }) => pattern.test(macro))?.made : undefined;
}

/** Macros that wrap members, and the position of the argument where those begin. */
export const MEMBER_GROUPS: ReadonlyMap<string, MadeNames & { members: number }> = new Map([
  ["struct_group", { variable: "$1", members: 1 }],
  ["struct_group_attr", { variable: "$1", members: 2 }],
  ["struct_group_tagged", { struct: "$1", variable: "$2", members: 2 }],
  ["__struct_group", { struct: "$1", variable: "$2", members: 3 }],
  ["PADDED_MEMBERS", { members: 1 }],
  ["PADDED_MEMBERS_CACHELINE_MARKER", { members: 2 }],
]);

/** Macros that wrap a whole declaration. */
export const DECLARATION_WRAPPERS: ReadonlySet<string> = new Set(["OVS_PACKED", "OVS_PACKED_ENUM"]);

/** Fills in a template of the table, or gives nothing if an argument that it needs holds no name. */
export function substitute(template: string, texts: readonly string[]): string | undefined {
  let isWhole = template !== "";
  const name = template.replace(/\$(\d)/g, (_, digit: string) => {
    const text = withoutComments(texts[Number(digit) - 1] ?? "").replace(/\[[^\]]*\]/g, "");
    const word = text.match(/\w+/g)?.at(-1);
    if (!word) isWhole = false;
    return word ?? "";
  });
  return isWhole ? name : undefined;
}
