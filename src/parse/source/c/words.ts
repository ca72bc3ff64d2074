import { Code } from "./token-codes.js";

/** What the lexer does with a word that is not an ordinary name. */
export const DROP = " ";
export const DROP_WITH_ARGUMENTS = "(";
export const ASSEMBLY = "a";
export const TYPEOF = "t";

const KEYWORDS: Readonly<Record<string, string>> = {
  [Code.builtinType]:
    "void char short int long float double signed unsigned _Bool _Complex __int128 __signed__ __signed __auto_type",
  [Code.struct]: "struct",
  [Code.union]: "union",
  [Code.enum]: "enum",
  [Code.static]: "static STATIC",
  [Code.extern]: "extern",
  [Code.typedef]: "typedef",
  [Code.return]: "return",
  [Code.sizeof]: "sizeof _Alignof __alignof__ __alignof alignof",
  [Code.conditional]: "if while switch",
  [Code.for]: "for",
  [Code.bareKeyword]: "do else break continue",
  [Code.case]: "case",
  [Code.goto]: "goto __label__",
  [TYPEOF]: "typeof __typeof__ __typeof",
  [ASSEMBLY]: "asm __asm__ __asm asm_volatile_goto asm_goto_output asm_inline",
};

/** Words that say nothing about what is declared. Unknown ones are found by trial: see `annotations.ts`. */
const ANNOTATIONS = `
  const volatile inline register restrict auto _Noreturn _Thread_local __thread __extension__ __const __const__
  __volatile __volatile__ __inline __inline__ __restrict __restrict__ INLINE
  __user __kernel __iomem __percpu __rcu __force __nocast __safe __private __bitwise __bitwise__ __kptr __kptr_ref
  __init __exit __initdata __exitdata __initconst __ref __refdata __refconst __init_refok __initdata_refok __head
  __devinit __devexit __devinitdata __devexitdata __devinitconst __cpuinit __cpuexit __cpuinitdata __cpuinitconst
  __meminit __memexit __meminitdata __meminitconst __net_init __net_exit __net_initdata __net_initconst
  __init_or_module __initdata_or_module __initconst_or_module __init_memblock __initdata_memblock __init_or_acpilib
  __sched __kprobes __lockfunc __irq_entry __softirq_entry __cpuidle __noinstr_section __xipram __efiapi __tcmfunc
  __read_mostly __ro_after_init __nosavedata __page_aligned_bss __page_aligned_data __bss_decrypted __init_task_data
  __cacheline_aligned __cacheline_aligned_in_smp ____cacheline_aligned ____cacheline_aligned_in_smp
  ____cacheline_internodealigned_in_smp __aligned_largest __long_aligned CRYPTO_MINALIGN_ATTR __packed __packed2__
  __randomize_layout __no_randomize_layout __designated_init __latent_entropy __nonstring __uninitialized
  __weak __used __maybe_unused __always_unused __attribute_used__ __attribute_const__ __attribute_pure__ __visible
  __must_check __deprecated __cold __hot __pure __malloc __noreturn __naked __noclone __noipa __flatten __fix_address
  __always_inline __gnu_inline noinline __noinline noinline_for_stack nokprobe_inline notrace noinstr __FORTIFY_INLINE
  __no_kcsan __no_kasan_or_inline __no_sanitize_or_inline __no_sanitize_address __no_sanitize_memory __no_profile
  __no_sanitize_coverage __no_sanitize_thread __no_kmsan_checks __no_stack_protector __nocfi __noendbr __noscs
  __noretpoline __bpf_kfunc __assume_kmalloc_alignment __assume_slab_alignment __assume_page_alignment
  asmlinkage asmregparm fastcall dotraplinkage NORET_TYPE ATTRIB_NORET INDIRECT_CALLABLE_SCOPE
  ACPI_SYSTEM_XFACE ACPI_INTERNAL_VAR_XFACE ACPI_INIT_FUNCTION
  OVS_UNUSED OVS_WARN_UNUSED_RESULT OVS_NO_RETURN OVS_NO_THREAD_SAFETY_ANALYSIS OVS_GUARDED OVS_LOCKABLE ALWAYS_INLINE
  __rte_unused __rte_always_inline __rte_noinline __rte_cache_aligned __rte_cache_min_aligned __rte_packed __rte_weak
  __rte_packed_begin __rte_packed_end __rte_experimental __rte_internal __rte_deprecated __rte_noreturn __rte_cold
  __rte_hot __rte_restrict __rte_used __rte_may_alias __vsym RTE_STD_C11 __BEGIN_DECLS __END_DECLS`;

const ANNOTATIONS_WITH_ARGUMENTS = `
  __attribute__ __attribute __declspec _Alignas alignas _Pragma __aligned __section __printf __scanf __alias __copy
  __acquires __releases __must_hold __cond_acquires __alloc_size __realloc_size __assume_aligned __counted_by __cleanup
  __compiletime_error __compiletime_warning __diagnose_as __counted_by_le __counted_by_be ACPI_PRINTF_LIKE
  OVS_REQUIRES OVS_REQ_RDLOCK OVS_REQ_WRLOCK OVS_EXCLUDED OVS_ACQUIRES OVS_ACQ_RDLOCK OVS_ACQ_WRLOCK OVS_RELEASES
  OVS_TRY_LOCK OVS_GUARDED_BY OVS_ACQ_BEFORE OVS_ACQ_AFTER OVS_PRINTF_FORMAT OVS_SCANF_FORMAT OVS_SENTINEL
  __rte_aligned __rte_format_printf`;

const entries = (words: string, code: string): [string, string][] =>
  words
    .trim()
    .split(/\s+/)
    .map((word) => [word, code]);

export const WORDS: ReadonlyMap<string, string> = new Map([
  ...Object.entries(KEYWORDS).flatMap(([code, words]) => entries(words, code)),
  ...entries(ANNOTATIONS, DROP),
  ...entries(ANNOTATIONS_WITH_ARGUMENTS, DROP_WITH_ARGUMENTS),
]);

export const WEAK_WORDS: ReadonlySet<string> = new Set(["__weak", "__rte_weak", "weak", "__weak__"]);

/** Whether a name is spelled like an annotation or another macro, and not like a type. */
export function looksLikeMacro(name: string): boolean {
  return /^(__\w+|_?[A-Z][A-Z0-9_]+)$/.test(name) && !/^__([us]|[lb]e|sum)\d+$|_t$/.test(name);
}
