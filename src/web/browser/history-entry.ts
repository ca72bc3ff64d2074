// Each entry of the tab's history gets an id, under which a view saves the state that Back and a reload restore. The
// router dispatches `pushState` and `replaceState` events, and these listeners run before it renders the next view.
import { useLocationProperty } from "wouter/use-browser-location";
import { readStored, writeStored } from "./stored.js";

const newId = (): string => Math.random().toString(36).slice(2);
const leavers = new Set<() => void>();
let current = "";

function enter(id: string): void {
  if (id !== current) for (const leave of leavers) leave();
  current = id;
  // Call the prototype's method, since the router's patched one would dispatch another event.
  History.prototype.replaceState.call(history, { entry: id }, "");
}

enter(history.state?.entry ?? newId());
addEventListener("pushState", () => enter(newId()));
addEventListener("replaceState", () => enter(current));
addEventListener("popstate", () => enter(history.state?.entry ?? newId()));

/** Calls back just before the entry is left, while its view is still on the screen. */
export function beforeLeaving(leave: () => void): void {
  leavers.add(leave);
  addEventListener("pagehide", leave);
}

export const useEntry = (): string => useLocationProperty(() => current);

export const recall = <Value>(name: string): Value | undefined => readStored(sessionStorage, `${current} ${name}`);

export const remember = (name: string, value: unknown): void =>
  writeStored(sessionStorage, `${current} ${name}`, value);
