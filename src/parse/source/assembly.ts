import type { Definition, Reference, SourceFacts } from "../../contract/source-facts.js";
import { Directives } from "./c/directives.js";
import { blankCommentsAndLiterals } from "./comments.js";

/** Macros that open a symbol named by their first argument, across architectures and eras. */
const OPENS_CODE =
  /^(?:SYM_(?:TYPED_)?(?:FUNC|CODE)_START\w*|ENTRY(?:_CFI)?|KPROBE_ENTRY|GLOBAL_ENTRY|ENTRY_NOALIGN|WEAK|GLOBAL|_GLOBAL(?:_TOC|_KASAN)?|_KPROBE|LEAF|NESTED|FEXPORT|ARC_ENTRY|FUNC_START)$/;
const OPENS_DATA = /^SYM_DATA_START\w*$/;
/** Macros that are a whole symbol in one line. */
const WHOLE_CODE = /^(?:SYM_INNER_LABEL\w*|SYM_FUNC_ALIAS\w*)$/;
const WHOLE_DATA = /^SYM_DATA(?:_LOCAL)?$/;
const CLOSES = /^(?:SYM_\w+_END\w*|END|ENDPROC(?:_CFI)?|END_CFI|KPROBE_END|ARC_EXIT|FUNC_END)$/;

const MACRO_USE = /^(\w+)\s*\(\s*([A-Za-z_][\w.]*)\s*[,)]/;
const LABEL = /^([A-Za-z_]\w*):/;
const CALL = /(?:^|[:;]\s*)(?:call[lq]?|jmp|bl|b|jal|j|tail|brasl\s+%r14,|bsr|jsr)\s+([A-Za-z_]\w+)\s*(?:$|[;@#])/;
const REGISTER = /^[rxw]\d+$|^ra$|^lr$/;

interface AssemblerMacro {
  parameters: string[];
  /** Templates such as `\name` or `prefix_\name`. */
  symbols: string[];
}

/** Entry points, labels, macros and calls of a GNU assembler file. */
export function assemblyFacts(text: string): SourceFacts {
  const directives = new Directives(text);
  const { definitions } = directives;
  const references: Reference[] = [];
  const macros = new Map<string, AssemblerMacro>();
  const latest = new Map<string | undefined, Definition>();
  const globals = new Set(Array.from(text.matchAll(/\.(?:globa?l|weak)\s+(\w+)/g), (match) => match[1]));
  let symbol: Definition | undefined;
  let label: Definition | undefined;
  let macro: { definition: Definition; body: AssemblerMacro } | undefined;

  const define = (name: string, kind: Definition["kind"], line: number, madeBy?: string): Definition => {
    const isLocal = madeBy ? madeBy.includes("_LOCAL") : kind === "function" && !globals.has(name);
    const linkage = madeBy?.includes("WEAK") ? "weak" : isLocal ? "static" : undefined;
    const definition: Definition = { name, kind, startLine: line, endLine: line, linkage, madeBy };
    definitions.push(definition);
    latest.set(name, definition);
    return definition;
  };

  for (const { code, line } of codeLines(text, directives)) {
    const [, word = "", name = ""] = MACRO_USE.exec(code) ?? [];
    const [first = "", ...operands] = code.split(/[\s,]+/);
    if (first === ".macro" && operands[0]) {
      const parameters = operands.slice(1).map((operand) => operand.replace(/[:=].*/, ""));
      macro = { definition: define(operands[0], "macro", line), body: { parameters, symbols: [] } };
      macros.set(operands[0], macro.body);
    } else if (macro) {
      macro.definition.endLine = line;
      const template = /^(?:SYM_\w+_START\w*|ENTRY)\(([\w\\]*\\[\w\\]+)\)|^([\w\\]*\\[\w\\]+):/.exec(
        code.replaceAll("\\()", "\\"),
      );
      if (template) macro.body.symbols.push(template[1] ?? template[2] ?? "");
      if (first === ".endm") macro = undefined;
    } else if (OPENS_CODE.test(word) || OPENS_DATA.test(word)) {
      symbol = define(name, OPENS_DATA.test(word) ? "variable" : "function", line, word);
      label = undefined;
    } else if (WHOLE_CODE.test(word) || WHOLE_DATA.test(word)) {
      define(name, WHOLE_DATA.test(word) ? "variable" : "function", line, word);
    } else if (CLOSES.test(word) || first === ".size") {
      const closed = latest.get(name || operands[0]);
      if (closed) closed.endLine = line;
      symbol = undefined;
      label = undefined;
    } else {
      const labelName = LABEL.exec(code)?.[1];
      if (labelName && globals.has(labelName) && symbol && symbol.endLine > symbol.startLine) symbol = undefined;
      if (labelName) label = define(labelName, "function", line);
      for (const made of madeByMacro(macros.get(first), operands)) define(made, "function", line, first);
      // Without a closing macro, a symbol ends at the last instruction before the next.
      if (!first.startsWith(".") || /^\.(long|quad|word|byte|asci)/.test(first)) {
        if (symbol) symbol.endLine = line;
        if (label) label.endLine = line;
      }
    }
    const callee = CALL.exec(code)?.[1];
    const from = (macro?.definition ?? symbol ?? label)?.name ?? "";
    if (callee && !REGISTER.test(callee)) references.push({ name: callee, kind: "call", line, from });
  }
  directives.applyConditions(definitions);
  return { definitions, references, unparsed: 0 };
}

function madeByMacro(macro: AssemblerMacro | undefined, operands: readonly string[]): string[] {
  const fill = (_: string, parameter: string): string => {
    const named = operands.find((operand) => operand.startsWith(`${parameter}=`));
    return named?.slice(parameter.length + 1) ?? operands[macro?.parameters.indexOf(parameter) ?? -1] ?? "?";
  };
  const names = macro?.symbols.map((template) => template.replace(/\\(\w+)\\?(?!\w*\\)/g, fill)) ?? [];
  return names.filter((name) => /^[A-Za-z_]\w*$/.test(name));
}

/** The lines with more than comments on them, trimmed. Preprocessor lines go to `directives`. */
function* codeLines(text: string, directives: Directives): Generator<{ code: string; line: number }> {
  const blanked = blankCommentsAndLiterals(text).replace(/^\ufeff/, " ");
  let start = 0;
  for (const [index, whole] of blanked.split("\n").entries()) {
    const code = whole.trim();
    if (start >= directives.end && code) {
      const isDirective = /^#\s*(define|if|ifn?def|elif|else|endif)\b/.test(code);
      if (isDirective) directives.read(start + whole.indexOf("#"), index + 1);
      else if (!code.startsWith("#")) yield { code, line: index + 1 };
    }
    start += whole.length + 1;
  }
}

/** The labels in an `asm("...")` outside any C function. Each definition spans the whole statement. */
export function inlineAssemblyDefinitions(source: string, startLine: number): Definition[] {
  const endLine = startLine + source.split("\n").length - 1;
  return Array.from(source.matchAll(/(?:"|\\n|\\t)[ \t]*([A-Za-z_]\w*):/g), ([, name = ""]) => ({
    name,
    kind: "function",
    startLine,
    endLine,
    madeBy: "asm",
  }));
}
