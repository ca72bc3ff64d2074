import { expect, test } from "vitest";
import { countsDown } from "../../src/lab/guest/accelerator.js";

// Whether this host's KVM is of use cannot be known beforehand, so the probe itself is tried under TCG.

test("the probe of KVM passes on a guest that runs its loop to the end", async () => {
  expect(await countsDown("tcg", 120)).toBe(true);
});

test("it fails on one that is stopped before the end", async () => {
  expect(await countsDown("tcg", 0.001)).toBe(false);
});
