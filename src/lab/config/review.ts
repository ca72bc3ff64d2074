import type { StackFile } from "../../contract/operations/kernel-config.js";
import { builtLevel, conditionOf } from "../../parse/kbuild/build-routes.js";
import {
  type Condition,
  describeCondition,
  evaluate,
  MODULE,
  NO,
  termsOf,
  type Values,
  YES,
} from "../../parse/kbuild/condition.js";
import type { KconfigOptions } from "../../parse/kbuild/kconfig-options.js";
import type { Place } from "./place-frames.js";
import type { Setting } from "./solver.js";

const NAMES_SHOWN = 12;

export function listNames(names: string[]): string {
  const distinct = [...new Set(names)];
  const more = distinct.length > NAMES_SHOWN ? ` and ${distinct.length - NAMES_SHOWN} more` : "";
  return distinct.slice(0, NAMES_SHOWN).join(", ") + more;
}

function unmetTerms(condition: Condition, values: Values): string {
  const unmet = termsOf(condition).filter((term) => evaluate(term, values, YES) === NO);
  return listNames(unmet.map(describeCondition));
}

/** A note for each option that was wanted and that Kconfig did not keep. */
export function reviewOptions(wanted: Map<string, Setting>, options: KconfigOptions, values: Values): string[] {
  return [...wanted].flatMap(([name, { value, reason }]) => {
    if (values.get(name) === value) return [];
    const known = options.get(name);
    const unmet = known && unmetTerms(known.depends, values);
    const cause = known ? (unmet ? `it depends on ${unmet}` : "Kconfig did not keep it") : "this revision lacks it";
    return `${value === "y" ? `CONFIG_${name}` : `CONFIG_${name}=${value}`} (${reason}) is not on: ${cause}.`;
  });
}

function builtAs({ routes }: Place, values: Values): StackFile["built"] {
  const surely = Math.max(NO, ...routes.map((route) => builtLevel(route, values, NO)));
  if (surely !== NO) return surely === MODULE ? "m" : "y";
  return routes.length === 0 || routes.some((route) => builtLevel(route, values, YES) !== NO) ? "unknown" : "n";
}

function doubtAbout(place: Place, built: StackFile["built"], values: Values): string | undefined {
  const [route] = place.routes;
  if (!route) return "no makefile was found to list it, so nothing was turned on for it";
  if (built === "unknown") return "whether it is built also depends on a test that is no option, which was not checked";
  if (built === "n")
    return `it is not built, as it needs ${unmetTerms(conditionOf(route), values) || "to be built in"}`;
  if (built === "y" && place.module) return `it is built in, though the report has it in the module ${place.module}`;
  return undefined;
}

/** Whether each file is built under the final config, with a note wherever that differs from the report. */
export function reviewPlaces(places: Place[], values: Values): { files: StackFile[]; notes: string[] } {
  const groups = new Map<string, { file: StackFile; doubt: string | undefined }>();
  // Skip shared headers. Their code is compiled into the caller, which has a frame of its own.
  for (const place of places.filter(({ path, routes }) => routes.length > 0 || !path.endsWith(".h"))) {
    const built = builtAs(place, values);
    const doubt = doubtAbout(place, built, values);
    const key = `${place.path} ${built} ${doubt}`;
    const group = groups.get(key) ?? { file: { path: place.path, functions: [], built }, doubt };
    if (!group.file.functions.includes(place.function)) group.file.functions.push(place.function);
    groups.set(key, group);
  }
  return {
    files: [...groups.values()].map(({ file }) => file),
    notes: [...groups.values()].flatMap(({ file, doubt }) =>
      doubt ? `${listNames(file.functions)} in ${file.path}: ${doubt}.` : [],
    ),
  };
}
