import type { Frame } from "../../contract/crash.js";

/** Whole names, with any number of leading underscores. */
const names = (...lists: string[]): RegExp => new RegExp(`^_*(?:${lists.join(" ").split(" ").join("|")})$`);

/**
 * Functions that only print a report. Every frame above them is "machinery" too: code that reports a crash or serves
 * its caller (locks, allocators, libc), and so is not named as the crash's location.
 */
const REPORTERS = names(
  "dump_stack(?:_lvl)? kasan_report\\w* kmsan_report kcsan_report\\w* kfence_report_error ubsan_handle_\\w+",
  "warn_slowpath\\w* warn_on_slowpath warn_printk assert_fail GI___assert_fail GI_abort abort malloc_printerr",
  "\\w+_assert(?:ion)?_fail\\w* \\w+_dump_?stack lockdep_rcu_suspicious spl_(?:panic|dumpstack) rust_helper_BUG",
  "(?:rustc::)?rust_begin_unwind core::panicking::.+ core::(?:option|result)::(?:unwrap|expect)_failed",
  "v?cmn_err zfs_panic_recover libspl_assertf? skb_(?:over_|under_)?panic vpanic kassert_panic assert_rtn",
  "cxa_(?:re)?throw cxa_pure_virtual (?:google|absl::(?:\\w+::)*log_internal)::LogMessage(?:Fatal)?::.+",
  "std::terminate z_(?:\\w+_)?fatal_error assert_post_action",
);

const REPORTING = names(
  "dump_\\w*(?:stack|trace|backtrace)\\w* show_(?:stack|trace|regs)\\w* unwind_\\w+ walk_stackframe arch_stack_walk",
  "save_stack\\w* save_trace stack_trace_\\w+ stack_depot_\\w+ set_track\\w* sched_show_task dump_cpu_task",
  "\\w*(?:back|stack_?|call_)trace\\w* print_(?:\\w+_)?stack assfail asswarn \\w?bug_with_\\w+ __\\w+_panic assert(?:ion)?_?fail\\w*",
  "L?div0 report_bad_irq note_interrupt s?text exception_text_\\w+ crash_(?:nmi_callback|save_\\w+|setup_regs)",
  "arm64_serror_panic do_serror el1h?_(?:64_)?error\\w*",
  "(?:hw)?[kw]?[amt]san_\\w+ kcsan_\\w+ kfence_\\w+ ubsan_\\w+ kmemleak_\\w+ kmemcheck_\\w+ sanitizer_\\w+ lsan_\\w+",
  "(?:sanitizer|asan|tsan|msan|lsan|ubsan)::.* interceptor_\\w+ wrap_\\w+ printf_common MemcmpInterceptorCommon.*",
  "print_(?:report|address_description|trailer|bad_pte) (?:start|end)_report check_memory_region\\w* check_region_inline",
  "instrument_\\w+ (?:un)?poison_(?:slab_object|kmalloc_redzone) check_slab_allocation create_object handle_overflow",
  "v?panic nmi_panic check_panic_on_warn warn report_bug handle_bug bug_handler brk_handler fixup_bug v?printk\\w*",
  "(?:arm64_notify_)?die(?:_body|_addr|_kernel_fault|_if_kernel)? oops_(?:end|begin) no_context bad_area\\w* page_fault_oops kernelmode_fixup_or_oops",
  "(?:asm_)?exc_\\w+ do_(?:error_)?trap\\w* (?:do_|handle_)?invalid_op (?:do_)?general_protection do_kernel_fault",
  "(?:do_)?divide_error machine_kexec crash_kexec stack_chk_fail\\w* fortify_(?:panic|report|fail) chk_fail usercopy_abort",
  "check_(?:heap_object|object_size|object|bytes_and_report) object_err slab_(?:err|bug) bad_page \\w+_debug_processing",
  "refcount_\\w+ list_(?:add|del|move)\\w* debug_(?:print_object|object_\\w+|check_no_\\w+|smp_processor_id) check_preemption_disabled",
  "might_(?:sleep|resched|fault|alloc) schedule_(?:bug|debug) rcu_(?:preempt_)?sleep_check spin_(?:bug|dump) this_cpu_preempt_check",
  "check_flags lock_(?:acquire|release\\w*|acquired|is_held\\w*) lockdep_\\w+ validate_chain check_(?:noncircular|prevs?_add|deadlock|irq_usage|usage\\w*|wait_context)",
  "mark_(?:lock\\w*|held_locks|usage|irqflags) valid_state print_\\w+_bug\\w* print_bad_irq_dependency register_lock_class assign_lock_key trace_hardirqs_\\w+",
  "(?:GI_+)?(?:raise|abort|gsignal|pthread_kill\\w*|assert_fail\\w*|libc_message\\w*|fortify_fail|chk_fail) malloc_printerr kernel_vsyscall restore_rt",
  "rust_(?:start_)?panic\\w* rust_(?:end|begin)_short_backtrace cxa_\\w+ Unwind_\\w+ gxx_personality_\\w+ clang_call_terminate",
  // FreeBSD
  "db_(?:trace_self\\w*|trap|command\\w*|dump|fncall\\w*|script_\\w+) kdb_(?:backtrace|enter|trap) curthread doadump kern_reboot",
  "trap_fatal dblfault_handler abort_fatal (?:mtx|rw|sx|lockmgr)_assert witness_\\w+",
  // Zephyr
  "k_sys_fatal_error_handler arch_system_halt z_(?:arm_fault|do_kernel_oops|arm64_sync_exc|riscv_fault|check_stack_sentinel)",
);

const LIBRARY = names(
  // Locks and waiting
  "(?:do_)?(?:raw_)?(?:spin|read|write)_(?:try|un)?lock\\w* (?:native_|pv_|_)*queued_\\w+ (?:rt_)?mutex_(?:try|un)?lock\\w* rt_spin_lock\\w*",
  "(?:down|up)(?:_(?:read|write|common|interruptible|killable|timeout)\\w*)? rwsem_\\w+ call_rwsem_\\w+ percpu_(?:down|rwsem)_\\w+ osq_lock",
  "mutex_(?:optimistic_spin|spin_on_owner) rcu_lock_(?:acquire|release) lock_sock_nested pv_wait\\w* kvm_wait cpu_relax rep_nop",
  "(?:ticket|arch|bit)_(?:spin|read|write)_\\w+ [a-z]+_(?:mutex|spin|spinlock|rwlock)_(?:try|un|rd|wr)?lock\\w* local_bh_(?:en|dis)able\\w*",
  "(?:const_)?[un]?delay delay_(?:tsc|loop|halt\\w*) native_read_tsc [ms]sleep(?:_interruptible)? usleep_range\\w* thread_return",
  "(?:arch_|raw_)?atomic(?:64|_long)?_(?:read|set|inc|dec|add|sub|fetch|try_cmpxchg|cmpxchg|xchg)\\w* (?:read|write)_once_size\\w* kref_(?:get|put|sub)\\w*",
  "schedule (?:io_)?schedule_(?:timeout\\w*|preempt_disabled|loop) io_schedule context_switch switch_to preempt_schedule\\w* cond_resched",
  "(?:do_)?wait_for_(?:common|completion)\\w* bit_wait\\w* (?:out_of_line_)?wait_on_bit\\w*",
  "(?:GI_+)?(?:pthread_(?:mutex|rwlock|cond|spin|barrier)_\\w+|lll_lock_wait\\w*|futex_(?:abstimed_)?wait\\w*) L_lock_\\d+",
  "mtx_(?:un)?lock_\\w+ (?:rw|sx)_[rwsx](?:un)?lock\\w* mi_switch sched_switch sleepq_\\w+ psynch_\\w+",
  // Deferring work, and starting threads
  "(?:kvfree_)?call_rcu(?:_common|_hurry)? insert_work (?:queue|schedule)_(?:delayed_)?work(?:_on)? task_work_add pthread_create",
  // Allocators
  "(?:devm_)?kv?[mzc]alloc\\w* kv?realloc\\w* kv?free(?:_sensitive|_const)? kmem_cache_(?:z?alloc|free)\\w* do_kmalloc\\w* kmemdup\\w* kstrn?dup\\w*",
  "(?:do_)?slab_(?:alloc|free|post_alloc|pre_alloc)\\w* cache_(?:alloc|free|grow)\\w* kmem_getpages (?:new|allocate)_slab v[mz]alloc(?:_node\\w*|_noprof)? vfree kv?asprintf",
  "alloc_(?:frozen_)?pages\\w* get_free_pages get_page_from_freelist prep_new_page post_alloc_hook (?:re)?set_page_owner warn_alloc\\w*",
  "free_(?:pages?|unref_page|frozen_pages|pcp)(?:_prepare|_ok)? pcpu_alloc\\w*",
  "(?:GI_+)?(?:libc_|int_|x)?(?:[mcz]alloc|realloc|reallocarray|c?free|strn?dup|memdup0?|memalign|v?asprintf)_* posix_memalign aligned_alloc operator",
  "[a-z](?:[mc]alloc|realloc|strn?dup) x[mz]alloc_\\w+ [A-Za-z]+_(?:z?malloc|calloc|strn?dup)(?:0|_n|0_n|_socket)?",
  // These check that an skb has room, which is their caller's responsibility
  "skb_(?:push|put(?:_data|_zero|_u8)?)",
  // The standard libraries of C++ and Rust
  "(?:std|gnu_cxx|cxxabiv1)::.+ <?(?:core|alloc)::(?:option|result|slice|str|cell|ptr|ops|num|fmt|mem|panic|intrinsics|vec|raw_vec|alloc|boxed)::.+",
  "<[^:]*\\sas\\score::slice::index::.+",
  // The C library, and the kernel's copy of it
  "(?:GI_+)?(?:mem(?:cpy|move|set|cmp|chr)|bcmp|sized_strscpy|str(?:n?len|[nls]?cpy|[nl]?cat|n?(?:case)?cmp|r?chr|str))(?:_(?:chk|orig|erms|generic|sse|ssse|avx|evex)\\w*)?",
  "(?:GI_+)?(?:IO_)?v?(?:f|s|sn|scn)?printf(?:_internal|_chk|_buffer)? pi_(?:mem|str)\\w+ itoa_word",
  "GI_\\w+ IO_\\w+ (?:send|recv)(?:m?msg|to|from) mm(?:256|512)?_\\w+_(?:si\\d+|ep[iu]\\d+)",
  "(?:raw_|arch_|inline_)?copy_(?:to|from)_user copy_user_\\w+_(?:string|unrolled) rep_(?:movs|stos)_alternative",
);

/** The timer tick or NMI that noticed a stall. */
const TICK = names(
  "watchdog_(?:timer_fn|overflow_callback|hardlockup_check) softlockup_tick update_process_times hrtimer_(?:interrupt|run_queues) run_hrtimer",
  "rcu_(?:dump_cpu_stacks|sched_clock_irq|check_callbacks|pending) print_(?:other_)?cpu_stall check_cpu_stall tick_(?:sched|nohz|periodic|handle)\\w*",
  "nmi_(?:cpu_backtrace\\w*|trigger_\\w+|handle) (?:arch_)?trigger_\\w+_backtrace",
);
const INTERRUPT_ENTRY = names(
  "(?:asm_|instr_)?sysvec_\\w+ (?:smp_|local_)?apic_timer_interrupt (?:asm_)?common_interrupt ret_from_intr (?:end_repeat_|default_do_|do_)?nmi",
  "el1h?_(?:64_)?(?:irq|interrupt)\\w* irq_svc (?:asm_)?call_(?:irq_|sysvec_)?on_(?:irq_)?stack call_with_stack do_interrupt_handler gic_handle_irq generic_handle_\\w+",
  "arch_timer_handler\\w* handle_(?:percpu_devid|domain|riscv)_irq riscv_(?:timer_interrupt|intc_irq) do_irq ret_from_exception handle_exception",
  "timer_interrupt decrementer_common\\w* irq_exit(?:_rcu)? irqentry_exit\\w*",
);

/** The path from a CPU exception to the oops. These count as machinery only below an oops. */
const FAULT_ENTRY = names(
  "\\w*page_fault do_user_addr_fault error_(?:code|exit|entry) do_(?:translation_fault|tag_check_fault|mem_abort|bad_area|DataAbort|PrefetchAbort|undefinstr)",
  "el1h?_(?:64_)?(?:abort|sync|da|dbg|undef)\\w* do_debug_exception call_break_hook [dp]abt_svc und_svc\\w* \\w+_leave_kernel \\w+_handle_unaligned",
  "ret_from_exception handle_exception data_access_common\\w* program_check_\\w+ (?:default_do_|do_|end_repeat_)?nmi nmi_handle",
  "trap(?:_pfault|_check)? calltrap Xdblfault (?:data|align)_abort (?:do|handle)_el1h_sync abort_(?:handler|align) exception_exit",
  "(?:do_)?stack_segment (?:do_)?double_fault die_kernel_fault",
);
const OOPS = names(
  "(?:arm64_notify_)?die\\w* oops_end no_context page_fault_oops do_kernel_fault crash_kexec crash_nmi_callback vpanic trap_fatal",
);
/** Lockdep's internals. They run with interrupts off, so any frame between them and `lock_acquire` is stale. */
const LOCK_CHECKER = /^(?:__lock_acquire|validate_chain|check_noncircular|mark_lock|print_\w+_bug\w*)$/;
const RAISES = names("(?:GI_+)?(?:raise|abort|gsignal|kill) \\w*(?:back|stack_?)trace\\w* \\w+_dump_?stack");
/** How projects name the functions on their way to abort(), and their handlers of fatal signals. */
const DIES = /abort|panic|fatal|assert|(?:^|_)die$|(?:sig|segv|crash|core|fault)\w*handler|handle_?(?:sig|crash)/i;

/** The hung-task watchdog, which lists its own lock and stack among the others. */
const WATCHDOG = names("check_hung_uninterruptible_tasks watchdog debug_show_all_locks");

/** How many top frames are searched for `REPORTERS`. A deeper match is a stale address on an old kernel's stack. */
const REPORTER_DEPTH = 12;
const SYSTEM_LIBRARY =
  /(?:^|\/)(?:libc[.-]|libpthread|lib[almt]san|libubsan|libclang_rt|vgpreload_|libstdc\+\+|libc\+\+|libgcc_s|libsystem_|libobjc|linux-vdso)|vg_replace_|libsanitizer\/|compiler-rt\/|sysdeps\/|syscall-template\.S/;
/** System call wrappers. Projects use these names too, so one counts as libc's only in a file of the same name. */
const SYSTEM_CALL = names("p?(?:read|write)(?:v|64)? open(?:64)? close send recv poll");
/** What a sanitizer intercepts under the C library's own name. clang links it into the program, with no source file. */
const INTERCEPTED = names(
  "p?(?:read|write)(?:v|64)? f?(?:open|close)(?:64)? f(?:read|write|gets|puts|flush) pipe2? dup[23]? socket(?:pair)? accept4?",
  "epoll_(?:ctl|wait) eventfd ioctl poll m(?:un)?map unlink (?:local|gm)time(?:_r)? sem_(?:wait|post|init|destroy)",
);
const PROGRAM_START = names("start libc_start\\w+ start_thread clone3? pthread_start thread_start");

export const isReporting = ({ function: name }: Frame): boolean => REPORTERS.test(name) || REPORTING.test(name);

/** Frames from here outwards are the same in every trace. */
const ENTRY =
  /^(?:(?:x64|ia32)_sys_call$|_*do_(?:fast_)?syscall_|entry_|el0|invoke_syscall|ret_from_|kthread$|worker_thread|__libc_start|_start$|start_thread$)/;

export const isEntry = ({ function: name }: Frame): boolean => ENTRY.test(name) || INTERRUPT_ENTRY.test(name);

export const isProgramStart = ({ function: name }: Frame): boolean => PROGRAM_START.test(name);

export const isOops = ({ function: name }: Frame): boolean => OOPS.test(name);

export const failsCheck = ({ function: name }: Frame): boolean => /assert|malloc_printerr|cxa_throw/.test(name);

export const isWatchdog = ({ function: name }: Frame): boolean => WATCHDOG.test(name);

export function isMachinery(frame: Frame): boolean {
  const { function: name, module, file } = frame;
  if (file === `${name}.c` && SYSTEM_CALL.test(name)) return true;
  if (module && frame.offset === undefined && !file && INTERCEPTED.test(name)) return true;
  return isReporting(frame) || LIBRARY.test(name) || TICK.test(name) || SYSTEM_LIBRARY.test(module ?? file ?? "");
}

/** Whether any of these frames aborts the program or reports its death. */
export const handlesDeath = (frames: Frame[]): boolean =>
  frames.some(({ function: name }) => RAISES.test(name) || DIES.test(name));

function countReporters(frames: Frame[]): number {
  const top = frames.slice(0, REPORTER_DEPTH).map((frame) => frame.function);
  const count = top.findLastIndex((name) => REPORTERS.test(name)) + 1;
  return LOCK_CHECKER.test(top[count] ?? "") ? Math.max(count, top.indexOf("lock_acquire") + 1) : count;
}

/** The index of the first frame from `start` on that is not machinery, given the frames above it. */
function skipMachinery(frames: Frame[], start: number): number {
  let hasOopsed = false;
  let isDying = false;
  const found = frames.findIndex((frame, index) => {
    const name = frame.function;
    hasOopsed ||= OOPS.test(name);
    // The frame below a failed assertion is the function that asserted, even if its name matches `DIES`.
    isDying = RAISES.test(name) || (isDying && !/assert\w*fail/.test(name) && DIES.test(name));
    return index >= start && !isMachinery(frame) && !isDying && !(hasOopsed && FAULT_ENTRY.test(name));
  });
  return found < 0 ? frames.length : found;
}

/** The index of the first frame that is not machinery (reporting, locking, allocator or libc code). */
export function firstOwnFrame(frames: Frame[], isStall: boolean): number {
  const skip = (from: number, test: (frame: Frame) => boolean): number => {
    const found = frames.findIndex((frame, index) => index >= from && !test(frame));
    return found < 0 ? frames.length : found;
  };
  const isInterrupt = (frame: Frame): boolean => INTERRUPT_ENTRY.test(frame.function);

  let first = skipMachinery(frames, countReporters(frames));
  if (isStall) {
    const ticked = frames.slice(0, first).some((frame) => TICK.test(frame.function));
    const entry = ticked ? skip(first, (frame) => !isInterrupt(frame)) : first;
    first = skip(entry < frames.length ? entry : first, (frame) => isInterrupt(frame) || isMachinery(frame));
  }
  // With nothing else on the stack, the lock or the allocator is the best that can be named.
  return first < frames.length ? first : skip(0, isReporting);
}
