import { type Range, within } from "../merge/align.js";
import type { Block, Source } from "../merge/source.js";
import { bareNames, localsOf } from "../merge/usage.js";

/** A reason why a patch that applies would not build or work. */
export interface Misfit {
  path: string;
  name: string;
  message: string;
  /** The upstream file whose history shows where the name was introduced or changed. */
  origin?: string | undefined;
  /** The lines of that file, if the name is local to them. */
  scope?: Range | undefined;
}

/** The changed files: in the branch and upstream, each before and after the commit. */
export type Files = Record<"branch" | "result" | "base" | "theirs", Source[]>;

function functionsOf(sources: Source[], name: string): string[][] {
  const isIt = (block: Block): boolean => block.kind === "function" && block.name === name;
  return sources.flatMap((source) => source.blocks.filter(isIt).map((block) => source.statements(block)));
}

export function changedFunctions(source: Source, { branch }: Files): Block[] {
  const old = branch.find(({ path }) => path === source.path)?.bytes ?? "";
  return source.blocks.filter(
    (block) => block.kind === "function" && !old.includes(within(source.lines, block).join("")),
  );
}

/** Classifies a function's return type, finely enough to tell when a `return` for one type is wrong for another. */
function resultOf(tokens: string[], name: string): string {
  const type = tokens.slice(0, tokens.indexOf(name));
  return type.includes("*") ? "a pointer" : type.includes("void") ? "nothing" : "a value";
}

const returnsOf = (tokens: string[]): string[] => tokens.join(" ").match(/\breturn [^;]*;/g) ?? [];

/** Finds misfits inside the changed functions: a different return type, and undeclared or unused local variables. */
export function localMisfits(files: Files): Misfit[] {
  const misfits: Misfit[] = [];
  for (const source of files.result) {
    const old = files.branch.find(({ path }) => path === source.path);
    if (!old) continue;
    for (const block of changedFunctions(source, files)) {
      const tokens = source.statements(block);
      const [own, upstream] = [functionsOf([old], block.name), functionsOf(files.theirs, block.name)];
      const [declared, uses] = [localsOf(tokens), bareNames(tokens)];
      const isUndeclaredIn = (versions: string[][], name: string): boolean =>
        versions.some((version) => bareNames(version).has(name) && !localsOf(version).has(name));
      const add = (name: string, message: string): void => {
        const base = files.base.find((other) => functionsOf([other], block.name).length > 0);
        const scope = base?.blocks.find((other) => other.name === block.name);
        misfits.push({ path: source.path, name, message, origin: base?.path, scope });
      };
      const [result, [theirs]] = [resultOf(tokens, block.name), upstream];
      const addsReturn = returnsOf(tokens).some((text) => !own.flatMap(returnsOf).includes(text));
      if (theirs && addsReturn && upstream.every((version) => resultOf(version, block.name) !== result))
        add(block.name, `${block.name}() returns ${result} here, and ${resultOf(theirs, block.name)} upstream`);
      for (const name of new Set([...own, ...upstream].flatMap((version) => [...localsOf(version)]))) {
        if (uses.has(name) && !declared.has(name) && !isUndeclaredIn([...own, ...upstream], name))
          add(name, `${block.name}() would use ${name}, which it does not declare here`);
        const isNew = own.every((version) => !bareNames(version).has(name));
        const isUsedUpstream = upstream.some((version) => (bareNames(version).get(name) ?? 0) > 1);
        if (
          declared.has(name) &&
          uses.get(name) === 1 &&
          tokens.indexOf(name) > tokens.indexOf("{") &&
          isNew &&
          isUsedUpstream
        )
          add(name, `${block.name}() would declare ${name}, and lacks the code that uses it upstream`);
      }
    }
  }
  return misfits;
}
