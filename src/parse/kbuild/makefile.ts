import { posix } from "node:path";
import { ALWAYS, all, any, type Condition, equals, isEnabled, NEVER, not, option, UNKNOWN } from "./condition.js";
import { splitOutsideBrackets } from "./read-condition.js";

/** One word of a variable, which is there only under a condition. */
export interface Word {
  text: string;
  when: Condition;
}

/** `obj-$(CONFIG_X)` is kept under `obj-y`, with X as the condition of its words. */
export type Variables = Map<string, Word[]>;

const ASSIGNMENT = /^(?:export |override )?([\w.-]+(?:\$\(.*?\))*[\w-]*) ?([:+?]?)= ?(.*)$/;
const CONDITIONAL = /^(else )?if(n?)(def|eq)\b ?(.*)$/;
const MAX_INCLUDE_DEPTH = 8;
const MAX_WORDS = 20_000;

const optionsNamed = (text: string): string[] => [...text.matchAll(/\bCONFIG_(\w+)/g)].map(([, name = ""]) => name);

/**
 * The forms of `ifeq` argument in the kernel's makefiles, without spaces, each with the condition that makes it true.
 */
const EQUALITIES: [pattern: RegExp, meaning: (names: string[]) => Condition][] = [
  [
    /^\((?:\$\(CONFIG_\w+\))+,y+\)$|^\(y,\$\(CONFIG_\w+\)\)$/,
    (names) => all(...names.map((name) => equals(name, "y"))),
  ],
  [/^\(\$\(CONFIG_\w+\),m\)$/, ([name = ""]) => equals(name, "m")],
  [/^\((?:\$\(CONFIG_\w+\))+,\)$|^\(,\$\(CONFIG_\w+\)\)$/, (names) => not(any(...names.map(isEnabled)))],
  [/^\(\$\(filtery,(?:\$\(CONFIG_\w+\))+\),\)$/, (names) => not(any(...names.map((name) => equals(name, "y"))))],
];

function readTest(kind: string, argument: string, variables: Variables): Condition {
  const names = optionsNamed(argument);
  if (kind === "def") return names[0] ? isEnabled(names[0]) : UNKNOWN;
  const text = argument.replace(/[ "]/g, "");
  const meaning = EQUALITIES.find(([pattern]) => pattern.test(text))?.[1];
  if (meaning) return meaning(names);
  const [, variable = "", wanted] = /^\(\$\((\w+)\),(\w+)\)$/.exec(text) ?? [];
  const words = variables.get(variable);
  return words ? any(...words.map((word) => (word.text === wanted ? word.when : NEVER))) : UNKNOWN;
}

function readName(name: string): Word {
  const [, list, suffix] = /^([\w.-]+?)(-m$|-?\$\(.*)/.exec(name) ?? [];
  if (!list || !suffix) return { text: name, when: ALWAYS };
  const text = list + (suffix.startsWith("-") ? "-y" : "y");
  if (suffix === "-m") return { text, when: option("m") };
  const names = optionsNamed(suffix);
  // Both `$(subst m,y,...)` and `$(if ...,y)` give y for a module too.
  const test = /m, ?y|:m=y|\(if /.test(suffix) ? isEnabled : option;
  return { text, when: names.length > 0 ? all(...names.map(test)) : UNKNOWN };
}

function combine(left: Word[], right: Word[]): Word[] {
  if (left.length * right.length > MAX_WORDS) return [];
  return left.flatMap((one) =>
    right.map((other) => ({ text: one.text + other.text, when: all(one.when, other.when) })),
  );
}

function expandReference(reference: string, variables: Variables): Word[] {
  const [, listed = "", before, after = ""] = /^(\w+):%=(.*)%(.*)$/.exec(reference) ?? [];
  if (before !== undefined) {
    return (variables.get(listed) ?? []).map(({ text, when }) => ({ text: before + text + after, when }));
  }
  const [, name, rest] = /^([a-z-]+) (.*)/.exec(reference) ?? [];
  if (!rest) return variables.get(readName(reference).text) ?? [];
  const parts = splitOutsideBrackets(rest, ",");
  const [first = [], second = [], third = []] = parts.map((part) => expand(part, variables));
  if (name === "addprefix") return combine(first, second);
  if (name === "addsuffix") return combine(second, first);
  if (name === "sort" || name === "strip") return first;
  if (name !== "if") return [];
  const [tested] = optionsNamed(parts[0] ?? "");
  const when = tested ? isEnabled(tested) : UNKNOWN;
  return [...combine([{ text: "", when }], second), ...combine([{ text: "", when: not(when) }], third)];
}

/** Expands a value into words. A word that uses an unsupported make function or an unset variable is dropped. */
function expand(text: string, variables: Variables): Word[] {
  return splitOutsideBrackets(text, " ").flatMap((word) => {
    if (!word.includes("$")) return word ? { text: word, when: ALWAYS } : [];
    const [plain = "", ...references] = splitOutsideBrackets(word, "$");
    let words: Word[] = [{ text: plain, when: ALWAYS }];
    for (const reference of references) {
      const end = reference.lastIndexOf(")");
      const expanded = end < 0 ? [] : expandReference(reference.slice(1, end), variables);
      words = combine(combine(words, expanded), [{ text: reference.slice(end + 1), when: ALWAYS }]);
    }
    return words;
  });
}

export interface MakefileOptions {
  files: ReadonlyMap<string, string>;
  /** The variables that kbuild sets before it reads the file. */
  given: Record<string, string>;
  /** Whether this is a top-level makefile. These also test the kind of build, so only tests of options count there. */
  isTop: boolean;
}

/** The variables of a makefile and of those that it includes, for every config at once. */
export function readMakefile(path: string, { files, given, isTop }: MakefileOptions): Variables {
  const variables: Variables = new Map(Object.entries(given).map(([name, text]) => [name, [{ text, when: ALWAYS }]]));

  function assign(target: string, operator: string, value: string, around: Condition): void {
    const name = readName(target);
    const before = variables.get(name.text);
    if (operator === "?" && before) return;
    const when = all(around, name.when);
    const added = combine([{ text: "", when }], expand(value, variables));
    // `obj-$(CONFIG_X) :=` is treated as `+=`, since it is written where nothing was listed before. For other
    // variables, the assignment replaces the default when its condition is true.
    const replaces = operator !== "+" && name.text !== "obj-y";
    const kept = replaces ? combine([{ text: "", when: not(when) }], before ?? []) : (before ?? []);
    const isAlways = when.kind === "all" && when.parts.length === 0;
    variables.set(name.text, replaces && isAlways ? added : [...kept, ...added].slice(0, MAX_WORDS));
  }

  function readFile(file: string, outer: Condition, depth: number): void {
    const open: { passed: Condition[]; test: Condition | undefined }[] = [];
    for (const source of (files.get(file) ?? "").replace(/\\\r?\n/g, " ").split("\n")) {
      const line = source
        .replace(/#.*/, "")
        .replace(/\s+/g, " ")
        .replace(/\$\{(\w+)\}/g, "$($1)")
        .trim();
      const [, , negated, kind, argument = ""] = CONDITIONAL.exec(line) ?? [];
      if (kind || /^(?:else|endif)$/.test(line)) {
        const left = line.startsWith("if") ? undefined : open.pop();
        const passed = left ? [...left.passed, ...(left.test ? [not(left.test)] : [])] : [];
        const test = kind && !(isTop && !argument.includes("CONFIG_")) && readTest(kind, argument, variables);
        if (line !== "endif") open.push({ passed, test: test && negated ? not(test) : test || undefined });
        continue;
      }
      const around = all(outer, ...open.flatMap(({ passed, test }) => [...passed, test ?? ALWAYS]));
      const [, target, operator = "", value = ""] = ASSIGNMENT.exec(line) ?? [];
      if (target) assign(target, operator, value, around);
      else if (/^-?include /.test(line) && !isTop && depth < MAX_INCLUDE_DEPTH) {
        for (const { text, when } of expand(line.replace(/^\S+/, ""), variables)) {
          readFile(posix.normalize(text), all(around, when), depth + 1);
        }
      }
    }
  }
  readFile(path, ALWAYS, 0);
  return variables;
}
