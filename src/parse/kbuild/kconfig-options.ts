import { ALWAYS, all, any, type Condition, NEVER } from "./condition.js";
import { readKconfigCondition, splitOutsideBrackets } from "./read-condition.js";

/** All that the Kconfig files of one architecture say about an option. */
export interface KconfigOption {
  name: string;
  type: "bool" | "tristate" | "value" | undefined;
  /** Its `depends on`, with those of the enclosing `if`, `menu` and `choice`. */
  depends: Condition;
  /** The condition under which its prompt is visible, so that a config can set it. NEVER if it has no prompt. */
  visible: Condition;
  /** The conditions under which a `default` turns it on. */
  defaults: Condition[];
  /** The options whose value it takes, through `default OTHER`. */
  copies: string[];
  selects: { name: string; when: Condition }[];
  selectedBy: { name: string; when: Condition }[];
  /** The members of its `choice`, itself among them. */
  choice: string[];
}

export type KconfigOptions = ReadonlyMap<string, KconfigOption>;

/** A `config` entry, or an enclosing `if`, `menu` or `choice` block. */
interface Entry {
  keyword: string;
  name: string;
  around: Entry[];
  lines: [keyword: string, argument: string][];
}

const OPENERS = new Set(["if", "menu", "choice"]);
const CLOSERS = new Set(["endif", "endmenu", "endchoice"]);
const TYPES: Record<string, KconfigOption["type"]> = {
  bool: "bool",
  def_bool: "bool",
  tristate: "tristate",
  def_tristate: "tristate",
  int: "value",
  hex: "value",
  string: "value",
};

const indentOf = (line: string): number => (/^\s*/.exec(line)?.[0] ?? "").replace(/ {0,7}\t/g, " ".repeat(8)).length;

/** The lines without help texts and comments, whose words would pass for keywords. */
function statementsOf(text: string): [keyword: string, argument: string][] {
  const statements: [string, string][] = [];
  let helpIndent: number | undefined;
  for (const line of text.replace(/\\\r?\n/g, " ").split("\n")) {
    if (!line.trim()) continue;
    if (helpIndent === 0) helpIndent = Math.max(indentOf(line), 1);
    if (helpIndent !== undefined && indentOf(line) >= helpIndent) continue;
    helpIndent = /^\s*-*help-*\s*$/.test(line) ? 0 : undefined;
    const code = line.replace(/("(?:\\.|[^"\\])*"|'[^']*')|#.*/g, "$1");
    const [, keyword, argument = ""] = /^\s*([\w-]+)(.*)/.exec(code) ?? [];
    if (keyword) statements.push([keyword, argument.trim().replaceAll("\t", " ")]);
  }
  return statements;
}

function readEntries(files: ReadonlyMap<string, string>, sourceArchitecture: string): Entry[] {
  const entries: Entry[] = [];
  const around: Entry[] = [];
  function readFile(path: string, parents: string[]): void {
    if (parents.includes(path)) return;
    let current: Entry | undefined;
    for (const [keyword, argument] of statementsOf(files.get(path) ?? "")) {
      if (keyword === "source") {
        const named = argument.replaceAll('"', "").replace(/\$\(?SRCARCH\)?/, sourceArchitecture);
        readFile(named, [...parents, path]);
      } else if (CLOSERS.has(keyword)) {
        around.pop();
      } else if (OPENERS.has(keyword) || /^(?:config|menuconfig|comment)$/.test(keyword)) {
        current = { keyword, name: argument, around: [...around], lines: [] };
        if (keyword === "if") current.lines.push(["depends", `on ${argument}`]);
        if (OPENERS.has(keyword)) around.push(current);
        if (keyword.endsWith("config")) entries.push(current);
      } else {
        current?.lines.push([keyword, argument]);
      }
    }
  }
  readFile("Kconfig", []);
  return entries;
}

/** Splits `VALUE if CONDITION`. The value may be a prompt that contains the word "if". */
function withCondition(argument: string): [value: string, when: Condition] {
  const [value = "", when] = splitOutsideBrackets(argument.replace(/^(["'])(?:\\.|.){2,}?\1/, '"" '), " if ");
  return [value.trim(), when ? readKconfigCondition(when) : ALWAYS];
}

const argumentsOf = ({ lines }: Entry, keywords: RegExp): string[] =>
  lines.flatMap(([keyword, argument]) => (keywords.test(keyword) && argument ? argument : []));

const testsOf = (entry: Entry, keywords: RegExp): Condition[] =>
  argumentsOf(entry, keywords).map((argument) => readKconfigCondition(argument.replace(/^(?:on|if)\b/, "")));

const promptsOf = (entry: Entry): Condition[] =>
  argumentsOf(entry, /^(?:prompt|bool|tristate|int|hex|string)$/).map((argument) => withCondition(argument)[1]);

/**
 * Reads all options, following `source` from the top Kconfig file. An option with several definitions can be set
 * through any of them.
 */
export function readKconfigOptions(files: ReadonlyMap<string, string>, sourceArchitecture: string): KconfigOptions {
  const options = new Map<string, KconfigOption>();
  const choices = new Map<Entry, string[]>();
  const blocks = new Map<Entry, { depends: Condition[]; shown: Condition[] }>();
  function readBlock(block: Entry): { depends: Condition[]; shown: Condition[] } {
    const read = blocks.get(block) ?? {
      depends: testsOf(block, /^depends$/),
      shown: [...testsOf(block, /^visible$/), ...promptsOf(block)],
    };
    blocks.set(block, read);
    return read;
  }
  for (const entry of readEntries(files, sourceArchitecture)) {
    const { name, around } = entry;
    const blank = { type: undefined, depends: NEVER, visible: NEVER };
    const known = options.get(name) ?? {
      name,
      ...blank,
      defaults: [],
      copies: [],
      selects: [],
      selectedBy: [],
      choice: [],
    };
    options.set(name, known);

    const depends = all(...around.flatMap((block) => readBlock(block).depends), ...testsOf(entry, /^depends$/));
    const shown = around.flatMap((block) => readBlock(block).shown);
    known.type ??= entry.lines.map(([keyword]) => TYPES[keyword]).find(Boolean);
    known.depends = any(known.depends, depends);
    known.visible = any(known.visible, ...promptsOf(entry).map((when) => all(depends, ...shown, when)));
    for (const [value, when] of argumentsOf(entry, /^(?:default|def_bool|def_tristate)$/).map(withCondition)) {
      known.defaults.push(all(depends, when, readKconfigCondition(value)));
      if (/^[A-Z]\w*$/.test(value)) known.copies.push(value);
    }
    for (const [selected, when] of argumentsOf(entry, /^select$/).map(withCondition)) {
      known.selects.push({ name: selected, when });
    }
    const choice = around.findLast(({ keyword }) => keyword === "choice");
    if (choice) {
      known.choice = choices.get(choice) ?? [];
      known.choice.push(name);
      choices.set(choice, known.choice);
    }
  }
  for (const { name, selects } of options.values()) {
    for (const selected of selects) options.get(selected.name)?.selectedBy.push({ name, when: selected.when });
  }
  return options;
}

/** The options that a `.config` turns on or gives a value. */
export function readConfigValues(config: string): Map<string, string> {
  return new Map([...config.matchAll(/^CONFIG_(\w+)=(.*)$/gm)].map(([, name = "", value = ""]) => [name, value]));
}
