import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { packageFile } from "../../src/data/package-file.js";

/** Their ranges are not ours to choose. */
const NOT_LIMITS = ["port", "temperature"];

const folder = packageFile("src/contract/operations");
const modules = await Promise.all(readdirSync(folder).map((file) => import(`${folder}/${file}`)));
const inputs = modules.flatMap(Object.values).flatMap(({ input }) => (input instanceof z.ZodObject ? input : []));

function boundsOf({ maximum, maxLength, maxItems, items }: z.core.JSONSchema.JSONSchema): number[] {
  const own = [maximum, maxLength, maxItems].filter((bound) => bound !== undefined && bound < Number.MAX_SAFE_INTEGER);
  return [...(own as number[]), ...(items ? boundsOf(items as z.core.JSONSchema.JSONSchema) : [])];
}

test("docs/limits.md has a row for every bound of every operation's input", () => {
  const rows = readFileSync(packageFile("docs/limits.md"), "utf8").split("\n");
  const bounds = inputs.flatMap((input) =>
    Object.entries(z.toJSONSchema(input, { io: "input" }).properties ?? {}).flatMap(([field, schema]) =>
      NOT_LIMITS.includes(field)
        ? []
        : boundsOf(schema as z.core.JSONSchema.JSONSchema).map((bound) => ({ field, bound })),
    ),
  );
  const unlisted = bounds.filter(({ field, bound }) => {
    const name = new RegExp(`\`(--)?${field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}\``);
    const number = new RegExp(
      ` ${bound % 2 ** 20 === 0 ? `${bound / 2 ** 20} MiB` : bound.toLocaleString("en")}\\b(?!,\\d)`,
    );
    return !rows.some((row) => name.test(row) && number.test(row));
  });
  expect(bounds.length).toBeGreaterThan(50);
  expect(unlisted).toEqual([]);
});
