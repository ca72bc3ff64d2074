import { expect, onTestFinished, test, vi } from "vitest";
import { Turns } from "../../src/api/turns.js";

test("a busy client's queries give way to others, but not for ever, and one that is stopped leaves the queue", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const [turns, stop, order] = [new Turns(1), new AbortController(), [] as string[]];
  const ask = (name: string, isBusy: boolean, signal = new AbortController().signal) =>
    turns.run(async () => order.push(name), isBusy, signal);

  const asked = [ask("running", true), ask("busy 1", true), ask("busy 2", true), ask("person", false)];
  const stopped = ask("stopped", false, stop.signal);
  vi.advanceTimersByTime(5000);
  asked.push(ask("much later", false));
  stop.abort();
  await Promise.all([expect(stopped).rejects.toThrow("aborted"), ...asked]);
  expect(order).toEqual(["running", "person", "busy 1", "busy 2", "much later"]);
  expect([turns.running, turns.waiting]).toEqual([0, 0]);
});
