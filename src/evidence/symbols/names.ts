import type { DefinitionKind } from "../../contract/source-facts.js";
import { functionName } from "../../parse/report/function-name.js";
import { splitScopes } from "../../parse/source/scoped-names.js";

/** A name as a person, a linker or a stack trace spells it. */
export interface AskedName {
  name: string;
  kind?: DefinitionKind | undefined;
  /** All before the last name in `file.f_op`, `file->f_op`, `dev.stats.hits` or `db::Table::Open`. */
  parent?: string | undefined;
}

const COMPILER_SUFFIX = /(\.(isra|constprop|part|cold|lto_priv|llvm|localalias|cfi|cfi_jt|clone|__uniq|\d+))+$/;

/** What follows a C++ function's name in a frame: its parameters, or the symbol of an operator. */
const CPP_ENDING = /(?<=(?:^|::)operator)\b.*|\((?!anonymous namespace\))(?:(?!::(?:\{|<|'|\$_)).)*/;

export function readName(text: string): AskedName {
  const bare = text
    .trim()
    .replace(/^\? |(\+0x[\da-f]+.*|\(\)|\s+\[\w+\])$/gi, "")
    .replace(COMPILER_SUFFIX, "");
  const [, keyword, rest = bare] = /^(struct|union|enum|class)\s+(.*)$/.exec(bare) ?? [];
  const kind = keyword as DefinitionKind | undefined;
  const [, owner, member] = /^(?:\w+::)*((?:\w+(?:\.|->))*\w*)(?:\.|->)(\w+)$/.exec(rest) ?? [];
  if (member) return { name: member, parent: owner?.replaceAll("->", ".") || undefined };
  const isCpp = /::|^_?_[ZR]|^[\w~]+[(<]/.test(rest);
  if (!isCpp) return { name: rest, kind };
  // A template's frame starts with its result type, and an ABI tag may follow its name.
  const symbol = rest
    .replace(/\[abi:\w+\]/g, "")
    .replace(CPP_ENDING, "")
    .replace(/::\$_\d.*/, "");
  return { ...splitScopes(functionName(symbol).replace(/^(?:[\w:*&]+ )+[*&]*/, "")), kind };
}

/** Symbols that the build derives from a name in the source, and that name. Tried when the symbol itself is not found. */
const DERIVED: readonly [symbol: RegExp, source: string, kind?: DefinitionKind][] = [
  [/^__(?:x64|x32|ia32|arm64|s390x?|riscv|powerpc|se|do)_((?:compat_)?sys_\w+)$/, "$1"],
  [/^(?:SyS|SYSC)_(\w+)$/, "sys_$1"],
  [/^(?:compat_SyS|C_SYSC)_(\w+)$/, "compat_sys_$1"],
  [/^(?:__traceiter|__tracepoint|__probestub|__SCT__tp_func|perf_trace|__bpf_trace)_(\w+)$/, "$1", "tracepoint"],
  [/^(?:trace_event_raw_event|trace_raw_output|trace_event_get_offsets|ftrace_raw_event)_(\w+)$/, "$1", "tracepoint"],
  [/^(?:un)?register_trace_(\w+)$|^trace_(\w+)_(?:enabled|rcuidle)$/, "$1$2", "tracepoint"],
  [/^__SC[TK]__(\w+)$/, "$1"],
  [/^__(?:pfx|cfi)_(\w+)$/, "$1"],
  // The inner halves of BPF_CALL and DEFINE_INTERRUPT_HANDLER, then of DEFINE_IDTENTRY_SYSVEC and _IRQ.
  [/^____(\w+)$/, "$1", "function"],
  [/^__((?:sysvec|common|spurious)_\w+)$/, "$1", "function"],
  [/^(?:asm_|xen_asm_|noist_|asm_noist_)((?:exc|sysvec)_\w+)$/, "$1", "function"],
  [/^(?:__crc|__ksymtab|__kstrtab|__kvm_nvhe|__pi|__efistub)_(\w+)$/, "$1"],
  [/^(?!CONFIG_)([A-Z0-9][A-Za-z0-9_]*)$/, "CONFIG_$1", "config"],
  [/^(CONFIG_\w+)_MODULE$/, "$1", "config"],
];

export function sourceNamesOf(symbol: string): AskedName[] {
  const matching = DERIVED.filter(([pattern]) => pattern.test(symbol));
  return matching.map(([pattern, source, kind]) => ({ name: symbol.replace(pattern, source), kind }));
}
