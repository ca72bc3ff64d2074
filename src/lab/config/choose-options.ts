import { builtLevel, conditionOf } from "../../parse/kbuild/build-routes.js";
import { any, levelOf, MODULE, NO, option, optionsIn, type Values, YES } from "../../parse/kbuild/condition.js";
import type { KconfigOptions } from "../../parse/kbuild/kconfig-options.js";
import type { Base } from "./base.js";
import type { Olddefconfig } from "./olddefconfig.js";
import type { Ground, Place } from "./place-frames.js";
import { createSolver, type Plan, type Setting } from "./solver.js";

/** The options to set and the functions to build. Where two requirements conflict, the earlier wins. */
export interface Wishes {
  options: Map<string, Setting>;
  places: Place[];
}

export interface Choice {
  /** The lines of the base config that Kconfig kept and that `settings` does not override. */
  base: Map<string, string>;
  settings: Map<string, Setting>;
}

/** The solver does not predict defaults or `imply`, so Kconfig's result for one plan may call for another round. */
const MAX_ROUNDS = 4;

export const lineOf = (name: string, value: string): string =>
  value === "n" ? `# CONFIG_${name} is not set` : `CONFIG_${name}=${value}`;

export function baseLines({ needed, on, off }: Base, options: KconfigOptions): Map<string, string> {
  const lines = [...[...needed, ...on].map((name) => [name, "y"] as const), ...off.map((name) => [name, "n"] as const)];
  return new Map(lines.filter(([name]) => options.has(name)));
}

export function textOfLines(base: Map<string, string>, settings: ReadonlyMap<string, Setting> = new Map()): string {
  const lines = new Map([...base, ...[...settings].map(([name, { value }]) => [name, value] as const)]);
  return [...lines].map(([name, value]) => `${lineOf(name, value)}\n`).join("");
}

/** The options that make the report's modules, unless the base has them built in. */
function modularOptions({ places }: Wishes, options: KconfigOptions, inBase: Values): Set<string> {
  const links = places.flatMap(({ module, routes }) => routes.filter((route) => route.module === module));
  const linked = links.flatMap(({ link }) => optionsIn(link));
  // A promptless option takes its default's value, as KVM_X86 takes KVM's, so that option must be modular too.
  const names = [
    ...linked,
    ...linked.flatMap((name) => (hasPrompt(options, name) ? [] : (options.get(name)?.copies ?? []))),
  ];
  return new Set(names.filter((name) => options.get(name)?.type === "tristate" && levelOf(name, inBase) !== YES));
}

/** The base config's lines, the options in it that must stay on, and the values that Kconfig derives from it. */
export interface Start {
  base: Map<string, string>;
  needed: string[];
  values: Values;
}

const pinnedBy = ({ needed }: Start): Map<string, Setting> =>
  new Map(needed.map((name) => [name, { value: "y", reason: "for the guest" }]));

export function groundOf(start: Start, options: KconfigOptions): Ground {
  const { satisfy } = createSolver(options, start.values, new Set());
  const plan: Plan = { settings: pinnedBy(start), changes: new Map() };
  return { values: start.values, canHold: (condition) => satisfy(plan, condition, MODULE, "") !== undefined };
}

export async function chooseOptions(
  wishes: Wishes,
  start: Start,
  options: KconfigOptions,
  olddefconfig: Olddefconfig,
): Promise<Choice> {
  const modular = modularOptions(wishes, options, start.values);
  const pinned = pinnedBy(start);
  let settings: ReadonlyMap<string, Setting> = pinned;
  let { values } = start;

  function planRound(): Plan {
    const { satisfy, valuesOf } = createSolver(options, values, modular);
    let plan: Plan = { settings, changes: new Map() };
    const record = (name: string, setting: Setting): void => {
      plan = { ...plan, settings: new Map(plan.settings).set(name, setting) };
    };
    for (const [name, setting] of wishes.options) {
      const next = setting.value === "y" ? satisfy(plan, option(name), YES, setting.reason) : plan;
      plan = next ?? plan;
      if (next) record(name, setting);
    }
    // Functions that need a promptless option come last, since another frame's options may well select it.
    const isPrompted = ({ routes }: Place): boolean =>
      routes.every((route) => optionsIn(conditionOf(route)).every((name) => hasPrompt(options, name)));
    for (const place of wishes.places.toSorted((a, b) => Number(isPrompted(b)) - Number(isPrompted(a)))) {
      const condition = any(...place.routes.map(conditionOf));
      const reason = `builds ${place.function} in ${place.path}`;
      plan = satisfy(plan, condition, YES, reason) ?? satisfy(plan, condition, MODULE, reason) ?? plan;
      // Options that are already on are written too, so that no later requirement or default turns them off.
      const route = place.routes.find((each) => builtLevel(each, valuesOf(plan), YES) !== NO);
      for (const name of route ? optionsIn(conditionOf(route)) : []) {
        const value = valuesOf(plan).get(name);
        if ((value === "y" || value === "m") && !plan.settings.has(name)) record(name, { value, reason });
      }
    }
    // A default of y would otherwise build the module in.
    for (const name of [...modular].filter((each) => levelOf(each, valuesOf(plan)) === YES)) {
      record(name, { value: "m", reason: plan.settings.get(name)?.reason ?? "is a module in the report" });
    }
    return plan;
  }

  let checked = textOfLines(start.base);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    ({ settings } = planRound());
    const text = textOfLines(start.base, settings);
    if (text === checked) break;
    values = await olddefconfig(text);
    checked = text;
  }

  // Drop the lines that Kconfig overruled, which would only mislead the config's reader.
  const holds = (name: string, value: string): boolean => (values.get(name) ?? "n") === value;
  const kept = new Map([...settings].filter(([name, { value }]) => !pinned.has(name) && holds(name, value)));
  const base = new Map([...start.base].filter(([name, value]) => !kept.has(name) && holds(name, value)));
  return { base, settings: kept };
}

function hasPrompt(options: KconfigOptions, name: string): boolean {
  const visible = options.get(name)?.visible;
  return visible !== undefined && !(visible.kind === "any" && visible.parts.length === 0);
}
