import { stripVTControlCharacters } from "node:util";

const SETTING = /^(?:CONFIG_(\w+)=(.*)|# CONFIG_(\w+) is not set)$/;
/** Matches a y/m/n value that Kconfig would ignore: it reads only the first character, which must be lower case. */
const MISWRITTEN_SWITCH = /^CONFIG_\w+=(\s+[ymn]|[YMN]|["'][ym]["'])$/;
/** Kconfig works these out from the toolchain and the architecture, so they differ between any two machines. */
const DERIVED = /^(CC|AS|LD|GCC|CLANG|RUSTC|PAHOLE|TOOLS|HAVE|ARCH)_/;
const DETECTOR = /SAN|KFENCE|KMEMLEAK|LOCKDEP|PROVE_|DEBUG|DETECT|FAULT_INJ/;
const NAMES_SHOWN = 5;

function settingOf(line: string): [name: string, value: string] | undefined {
  const [, name, value = "n", unset] = SETTING.exec(line) ?? [];
  const option = name ?? unset;
  return option ? [option, value] : undefined;
}

/** Parses a config into option values. As in Kconfig, an option's last line wins. */
export function optionsOf(config: string): Map<string, string> {
  return new Map(
    config
      .split("\n")
      .map(settingOf)
      .filter((setting) => setting !== undefined),
  );
}

/** Strips what an editor, a terminal or a web page adds to a line, as Kconfig skips such a line with only a warning. */
export function tidyConfig(text: string): string {
  const lines = stripVTControlCharacters(text)
    .replaceAll("\u00a0", " ")
    .split("\n")
    .map((line) => line.trim());
  return `${lines.join("\n").trimEnd()}\n`;
}

/** The index of the first line that seems meant to set an option and does not; -1 if there is none. */
export function findDamagedLine(config: string): number {
  const isLost = (line: string): boolean => !SETTING.test(line) || MISWRITTEN_SWITCH.test(line);
  return config.split("\n").findIndex((line) => line.includes("CONFIG_") && !line.startsWith("#") && isLost(line));
}

export function withOptions(config: string, { on, off }: { on: string[]; off: string[] }): string {
  const others = config.split("\n").filter((line) => ![...on, ...off].includes(settingOf(line)?.[0] ?? ""));
  const forced = [...on.map((name) => `CONFIG_${name}=y`), ...off.map((name) => `# CONFIG_${name} is not set`)];
  return [...others, ...forced, ""].join("\n");
}

export function optionsSetTo(value: "y" | "m", config: string): string[] {
  return [...optionsOf(config)].flatMap(([name, set]) => (set === value && !DERIVED.test(name) ? name : []));
}

/** The options that the first config builds in and the second does not. */
export function lostOptions(before: string, after: string): string[] {
  const kept = optionsOf(after);
  return optionsSetTo("y", before).filter((name) => kept.get(name) !== "y");
}

export const detectsCrashes = (name: string): boolean => DETECTOR.test(name);

/** Lists a few of the options for a message, with those that detect crashes first. */
export function nameOptions(names: string[]): string {
  const ordered = names.toSorted((a, b) => Number(DETECTOR.test(b)) - Number(DETECTOR.test(a)));
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "";
  return (
    ordered
      .slice(0, NAMES_SHOWN)
      .map((name) => `CONFIG_${name}`)
      .join(", ") + more
  );
}
