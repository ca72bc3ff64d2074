import { useRepoSettings } from "../api.js";
import { useStored } from "../browser/stored.js";
import { useScope } from "../navigation.js";

/** The name that asks for no target, or no model. */
export const NONE = "none";

/** The target last chosen for the repository in view, as long as the server still has it; else its default. */
export function useTarget(): [string, (name: string) => void] {
  const { settings } = useRepoSettings();
  const [chosen, choose] = useStored<string>(localStorage, `faultline-target ${useScope().repo}`);
  const offered = [NONE, ...(settings?.targets.map(({ name }) => name) ?? [])];
  return [offered.find((name) => name === chosen) ?? settings?.defaultTarget ?? NONE, choose];
}
