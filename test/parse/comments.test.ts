import { expect, test } from "vitest";
import { releases } from "../../src/parse/source/call-effects.js";
import { blankCommentsAndLiterals, hasWholeComments, withoutComments } from "../../src/parse/source/comments.js";

test.each([
  ["a /* one\ntwo */ b // c\nd", "a  \n b  \nd"],
  ['get("http://host/*"); /* " */', 'get("http://host/*");  '],
  [`if (c == '"') /* x */ f("y");`, `if (c == '"')   f("y");`],
  ["don't /* x */ won't", "don't   won't"],
  ["a /* never closed\nb", "a  \n"],
])("strips the comments of %j", (text, expected) => {
  expect(withoutComments(text)).toBe(expected);
  expect(blankCommentsAndLiterals(text)).toHaveLength(text.length);
});

test("tells a piece that starts or ends within a comment", () => {
  expect(["/* a */ b", '"/*"', "// /*", "/* a", "a */", "/*/"].filter(hasWholeComments)).toEqual([
    "/* a */ b",
    '"/*"',
    "// /*",
  ]);
});

test("tells a release from a call that only shares a word with one", () => {
  const names = [
    "kfree",
    "sock_put",
    "fput",
    "close",
    "put_user",
    "skb_put",
    "smp_store_release",
    "freeze_super",
    "fputs",
  ];
  expect(names.filter(releases)).toEqual(["kfree", "sock_put", "fput", "close"]);
});
