import { expect, test } from "vitest";
import { endOf } from "../../src/contract/wording.js";

test.each([
  ["a\nb\n", "a\nb"],
  ["a\nb\nc\n", "[1 line cut]\nb\nc"],
  ["a\nb\nc\nd", "[2 lines cut]\nc\nd"],
])("the last two lines of %j say what was left out", (text, end) => {
  expect(endOf(text, 2)).toBe(end);
});
