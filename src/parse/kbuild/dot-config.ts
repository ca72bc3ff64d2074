import { stripVTControlCharacters } from "node:util";

/** The folders of `arch/` whose option is not their name in capitals. */
const ARCHITECTURE_OPTIONS: Record<string, string> = { powerpc: "PPC", sh: "SUPERH", um: "UML" };

/** The options that a `.config` sets, however it was saved. As in Kconfig, an option's last line wins. */
export function readDotConfig(text: string): Map<string, string> {
  const lines = stripVTControlCharacters(text).matchAll(/^\s*(?:CONFIG_(\w+)=(.*)|# CONFIG_(\w+) is not set)/gm);
  return new Map([...lines].map(([, name, value = "n", unset = ""]) => [name ?? unset, value.trim()]));
}

/** Which of the folders of `arch/` a config is for. */
export function architectureOf(options: ReadonlyMap<string, string>, folders: readonly string[]): string | undefined {
  const isSet = (folder: string): boolean => options.get(ARCHITECTURE_OPTIONS[folder] ?? folder.toUpperCase()) === "y";
  // User-mode Linux also sets its host's option, so `um` wins. An x86 defconfig may set only X86_64 or X86_32.
  const named = folders.filter(isSet).sort((a, b) => Number(b === "um") - Number(a === "um"))[0];
  return named ?? (["X86_64", "X86_32"].some((name) => options.get(name) === "y") ? "x86" : undefined);
}
