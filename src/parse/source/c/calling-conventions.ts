/** What well-known functions and macros do with their arguments, which a call alone does not show. */

/**
 * The struct member in which Linux keeps a callback, and the parameters (`function#position`) that take it. Another
 * tree may give the same name another meaning.
 */
const CALLBACKS: Readonly<Record<string, string>> = {
  "work_struct.func": `INIT_WORK#1 INIT_WORK_ONSTACK#1 INIT_DELAYED_WORK#1 INIT_DELAYED_WORK_ONSTACK#1
    INIT_DEFERRABLE_WORK#1 INIT_DELAYED_WORK_DEFERRABLE#1 INIT_RCU_WORK#1 PREPARE_WORK#1 PREPARE_DELAYED_WORK#1
    DECLARE_WORK#1 DECLARE_DELAYED_WORK#1 DECLARE_DEFERRABLE_WORK#1 __WORK_INITIALIZER#1 schedule_on_each_cpu#0`,
  "timer_list.function": `timer_setup#1 timer_setup_on_stack#1 setup_timer#1 setup_timer_on_stack#1
    setup_deferrable_timer#1 DEFINE_TIMER#1 TIMER_INITIALIZER#0`,
  "hrtimer.function": "hrtimer_setup#1 hrtimer_setup_on_stack#1",
  "callback_head.func": `call_rcu#1 call_rcu_hurry#1 call_rcu_bh#1 call_rcu_sched#1 call_rcu_tasks#1
    call_rcu_tasks_trace#1 call_srcu#2 init_task_work#1`,
  "tasklet_struct.func": "tasklet_init#1 DECLARE_TASKLET_OLD#1",
  "tasklet_struct.callback": "tasklet_setup#1 DECLARE_TASKLET#1 DECLARE_TASKLET_DISABLED#1",
  "irq_work.func": "init_irq_work#1 DEFINE_IRQ_WORK#1 IRQ_WORK_INIT#0",
  "kthread_work.func": "kthread_init_work#1 kthread_init_delayed_work#1",
  "kthread_create_info.threadfn": "kthread_run#0 kthread_create#0 kthread_create_on_node#0 kthread_run_on_cpu#0",
  "irqaction.handler": "request_irq#1 request_threaded_irq#1 devm_request_irq#2 devm_request_threaded_irq#2",
  "irqaction.thread_fn": "request_threaded_irq#2 devm_request_threaded_irq#3",
  "softirq_action.action": "open_softirq#1",
  "napi_struct.poll": "netif_napi_add#2 netif_napi_add_weight#2 netif_napi_add_tx#2",
  "wait_queue_entry.func": "init_waitqueue_func_entry#1 DEFINE_WAIT_FUNC#1",
  "urb.complete": "usb_fill_bulk_urb#5 usb_fill_int_urb#5 usb_fill_control_urb#6",
  "device_attribute.show": "DEVICE_ATTR#2 SENSOR_DEVICE_ATTR#2 IIO_DEVICE_ATTR#2",
  "device_attribute.store": "DEVICE_ATTR#3 SENSOR_DEVICE_ATTR#3 IIO_DEVICE_ATTR#3",
  "dev_pm_ops.suspend": "SIMPLE_DEV_PM_OPS#1 DEFINE_SIMPLE_DEV_PM_OPS#1 SET_SYSTEM_SLEEP_PM_OPS#0",
  "dev_pm_ops.resume": "SIMPLE_DEV_PM_OPS#2 DEFINE_SIMPLE_DEV_PM_OPS#2 SET_SYSTEM_SLEEP_PM_OPS#1",
  "dev_pm_ops.runtime_suspend": "SET_RUNTIME_PM_OPS#0 RUNTIME_PM_OPS#0",
  "dev_pm_ops.runtime_resume": "SET_RUNTIME_PM_OPS#1 RUNTIME_PM_OPS#1",
};

export interface Slot {
  slot: string;
  owner?: string | undefined;
}

/** Parses `struct.member` into a slot: a place that can hold a function pointer. */
export function memberSlot(text: string): Slot {
  const dot = text.indexOf(".");
  return { owner: text.slice(0, dot), slot: text.slice(dot) };
}

export const CALLBACK_SLOTS: ReadonlyMap<string, Slot> = new Map(
  Object.entries(CALLBACKS).flatMap(([member, parameters]) =>
    parameters.split(/\s+/).map((parameter) => [parameter, memberSlot(member)] as const),
  ),
);

/** Macros that are treated as returning their first argument. */
export const TRANSPARENT =
  /^(READ_ONCE|ACCESS_ONCE|smp_load_acquire|s?rcu_dereference\w*|rtnl_dereference|rcu_access_pointer|(this|raw|per)_cpu_ptr|__(dev)?exit_p|pm_(sleep_)?ptr)$/;

/** Macros that call their first argument. */
export const CALLS_FIRST_ARGUMENT = /^INDIRECT_CALL_/;

/** A typedef or a parameter with such a name may hold a function. */
export const NAMES_CALLBACK =
  /(fn|func|_cb|callback|handler)_t$|(^|_)(fn|func|cb|callback|handler|hook|method)$|^(f|op)$/;

/**
 * Signs that a member passed as an argument may get called: the callee's name, or the name of the member's container.
 * Whether a macro calls its argument is known only at query time, and recording every such member would swell the
 * index, so only those with one of these signs are recorded.
 */
export const MAY_BE_WRAPPER =
  /call|invoke|dispatch|^(?!ASSERT|VERIFY|WARN|BUG|IS_|PTR_|\w+_ONCE$|MIN$|MAX$)[A-Z][A-Z\d_]+$/;
export const MAY_BE_TABLE = /ops?$|f(un)?cs$|fns$|vt(a?ble?)?$|hooks$|callbacks$|methods$/;

/** Macros whose bare arguments are types, members or keys, and never callbacks. */
export const TAKES_NO_CALLBACK =
  /container_of|list_\w*entry|_entry(_safe)?$|offsetof|sizeof_field|^(min|max|clamp)_t$|^(this_|per_|raw_)cpu|^EXPORT_|_EXPORT_SYMBOL|^MODULE_|^module_param|^NOKPROBE_SYMBOL|^ARRAY_SIZE$|^(un)?likely$|^va_arg$|^struct_size$|^BTF_ID/;

/** For each argument position, the functions and macros that modify a member passed there, directly or by address. */
export const WRITERS: readonly RegExp[] = [
  new RegExp(
    [
      "^(WRITE_ONCE|smp_store_\\w+|rcu_(assign|replace)_pointer|RCU_INIT_POINTER|(try_)?(cmp)?xchg\\w*|swap)$",
      "^(atomic(64|_long)?|refcount|local(64)?|percpu_counter)_(set|inc|dec|add|sub|or|and|xor|xchg|cmpxchg|fetch|try)",
      "^(kref_(init|get|put)|INIT_\\w+|mem(set|cpy|move)$|str[nls]?cpy$|(spin_lock|mutex)_init$|timer_setup$)",
      "^_*h?list_(add|del|move|replace|splice)",
    ].join("|"),
  ),
  /^(_*(test_and_)?(set|clear|change|assign)_bit|swap$|_*h?list_(add|move|splice)|atomic(64|_long)?_(add|sub|or|and)$)/,
];
