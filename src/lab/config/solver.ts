import {
  all,
  type Condition,
  equals,
  evaluate,
  isLiteral,
  type Level,
  levelOf,
  MODULE,
  NO,
  not,
  option,
  type Values,
  YES,
} from "../../parse/kbuild/condition.js";
import type { KconfigOption, KconfigOptions } from "../../parse/kbuild/kconfig-options.js";

export interface Setting {
  value: string;
  reason: string;
}

/** The lines of a config so far, and what Kconfig is expected to make of them. */
export interface Plan {
  settings: ReadonlyMap<string, Setting>;
  /** What has changed since Kconfig last ran, through a setting or a `select`. */
  changes: ReadonlyMap<string, string>;
}

export interface Solver {
  valuesOf(plan: Plan): Values;
  /** Extends the plan by the fewest settings found that raise the condition to `level`; undefined if none do. */
  satisfy(plan: Plan, condition: Condition, level: Level, reason: string): Plan | undefined;
}

/** Why an option is wanted, and the chain of options that need it, which is used to detect cycles. */
interface Demand {
  reason: string;
  waiting: string[];
}

/** Some options are selected by hundreds, each with dependencies of its own, so the search has to end somewhere. */
const MAX_STEPS = 20_000;
/** Which selectors of a promptless option to try, in order: drivers that need no hardware, other options, tests. */
const SELECTORS = [/^(?:USB_CONFIGFS|SND_DUMMY$|VIDEO_VIVID$|DRM_VKMS$)/, /^(?!.*(?:TEST|KUNIT))/, /TEST|KUNIT/];

/**
 * Searches Kconfig's dependencies for settings. These are proposals, which the real Kconfig checks afterwards.
 * `current` is Kconfig's last result, and an option in `modular` must not be built in.
 */
export function createSolver(options: KconfigOptions, current: Values, modular: ReadonlySet<string>): Solver {
  let steps = 0;
  const valuesOf = ({ changes }: Plan): Values => ({ get: (name) => changes.get(name) ?? current.get(name) });

  function cheapest(plan: Plan, attempts: (() => Plan | undefined)[]): Plan | undefined {
    const cost = ({ changes, settings }: Plan): number => changes.size + settings.size;
    let best: Plan | undefined;
    for (const attempt of attempts) {
      const next = attempt();
      if (next && (!best || cost(next) < cost(best))) best = next;
      if (best && cost(best) <= cost(plan) + 2) break;
    }
    return best;
  }

  /** Sets an option and, recursively, those that it selects. Returns false if that contradicts an earlier setting. */
  function spread(plan: Plan, changes: Map<string, string>, name: string, level: Level): boolean {
    const known = options.get(name);
    const values = valuesOf({ ...plan, changes });
    const raised = known?.type === "tristate" ? level : YES;
    if (!known || level === NO || levelOf(name, values) >= raised) return true;
    if (plan.settings.get(name)?.value === "n" || (raised === YES && modular.has(name))) return false;
    for (const rival of known.choice.filter((member) => member !== name)) {
      if (plan.settings.get(rival)?.value === "y") return false;
      changes.set(rival, "n");
    }
    changes.set(name, raised === YES ? "y" : "m");
    return known.selects.every(({ name: selected, when }) =>
      spread(plan, changes, selected, Math.min(raised, evaluate(when, values, NO)) as Level),
    );
  }

  function set(plan: Plan | undefined, name: string, level: Level, reason: string): Plan | undefined {
    const changes = new Map(plan?.changes);
    if (!plan || !spread(plan, changes, name, level)) return undefined;
    if (level === NO) changes.set(name, "n");
    const value = valuesOf({ ...plan, changes }).get(name) ?? "n";
    return { settings: new Map(plan.settings).set(name, { value, reason }), changes };
  }

  function enableAt(plan: Plan, known: KconfigOption, level: Level, { reason, waiting }: Demand): Plan | undefined {
    const { name, type, visible, defaults, selectedBy } = known;
    const needed = type === "tristate" ? level : MODULE;
    const because = (words: string): Demand => ({ reason: `${words} ${name}`, waiting: [...waiting, name] });
    const prompted = set(reach(plan, visible, needed, because("needed by")), name, level, reason);
    if (prompted) return prompted;

    const follow = (cause: Condition, words: string) => (): Plan | undefined =>
      set(reach(plan, cause, needed, because(words), NO), name, needed, reason);
    const byDefault = defaults.map((when) => follow(when, "turns on"));
    for (const pattern of SELECTORS) {
      const selectors = selectedBy.filter((selector) => pattern.test(selector.name));
      const bySelector = selectors.map((selector) => follow(all(selector.when, option(selector.name)), "selects"));
      const found = cheapest(plan, [...byDefault.splice(0), ...bySelector]);
      if (found) return found;
    }
    return undefined;
  }

  /** Turns an option on, as built-in if possible, so that a reproducer has the fewest modules to load. */
  function enable(plan: Plan, name: string, level: Level, demand: Demand): Plan | undefined {
    const known = options.get(name);
    if (!known || known.type === "value" || demand.waiting.includes(name) || ++steps > MAX_STEPS) return undefined;
    const builtIn = modular.has(name) ? undefined : enableAt(plan, known, YES, demand);
    if (builtIn || level === YES || known.type !== "tristate") return builtIn;
    return enableAt(plan, known, MODULE, demand);
  }

  function disable(plan: Plan, name: string, { reason }: Demand): Plan | undefined {
    const known = options.get(name);
    const values = valuesOf(plan);
    if (!known || plan.settings.has(name) || evaluate(known.visible, values, YES) === NO) return undefined;
    const selects = ({ name: selector, when }: KconfigOption["selectedBy"][number]): boolean =>
      levelOf(selector, values) !== NO && evaluate(when, values, NO) !== NO;
    if (known.choice.length > 0 || known.selectedBy.some(selects)) return undefined;
    return set(plan, name, NO, reason.replace(/^needed by/, "excluded by"));
  }

  function reach(plan: Plan, goal: Condition, level: Level, demand: Demand, unknown: Level = YES): Plan | undefined {
    if (evaluate(goal, valuesOf(plan), unknown) >= level) return plan;
    const next = (from: Plan, part: Condition): Plan | undefined => reach(from, part, level, demand, unknown);
    if (goal.kind === "option") return enable(plan, goal.name, level, demand);
    if (goal.kind === "all") return goal.parts.reduce<Plan | undefined>((from, part) => from && next(from, part), plan);
    if (goal.kind === "any") {
      const attempts = goal.parts.map((part) => () => next(plan, part));
      return cheapest(plan, attempts);
    }
    if (goal.kind === "compare") {
      if (goal.operator !== "=") return undefined;
      if (goal.other === "n") return disable(plan, goal.name, demand);
      // `A=B` is how Kconfig says that A must be at least as built in as B.
      const wanted = isLiteral(goal.other) ? levelOf(goal.other, current) : levelOf(goal.other, valuesOf(plan));
      const raised = wanted === NO ? undefined : enable(plan, goal.name, wanted, demand);
      return raised && evaluate(goal, valuesOf(raised), unknown) === YES ? raised : undefined;
    }
    if (goal.kind !== "not") return undefined;
    const { part } = goal;
    if (part.kind === "not") return next(plan, part.part);
    if (part.kind === "option") return next(plan, equals(part.name, "n"));
    if ("parts" in part) return next(plan, { kind: part.kind === "all" ? "any" : "all", parts: part.parts.map(not) });
    if (part.kind !== "compare" || part.operator !== "=") return undefined;
    if (part.other === "y") return disable(plan, part.name, demand);
    return enable(plan, part.name, part.other === "n" ? MODULE : YES, demand);
  }

  /** Whether the later plan breaks a dependency of an earlier setting, as PREEMPT_RT does for KMSAN. */
  function undermines(before: Plan, after: Plan): boolean {
    return [...before.settings].some(([name, { value }]) => {
      const depends = value === "n" ? undefined : options.get(name)?.depends;
      return depends && evaluate(depends, valuesOf(after), YES) === NO && evaluate(depends, valuesOf(before), YES) > NO;
    });
  }

  return {
    valuesOf,
    satisfy(plan, condition, level, reason) {
      steps = 0;
      const next = reach(plan, condition, level, { reason, waiting: [] });
      return next && !undermines(plan, next) ? next : undefined;
    },
  };
}
