#!/usr/bin/env node
/**
 * Built as dist/cli/main.js. It runs the bundled command line with the bytecode that the build saved, because
 * compiling would take longer than a lookup. V8 ignores the bytecode of any other version, and compiles as usual.
 */
import { existsSync, readFileSync } from "node:fs";
import { Script } from "node:vm";

const bundle = `${__dirname}/bundle.js`;
export const bytecodeFile = `${__dirname}/bundle.bytecode`;

export const script = new Script(`(function (require, __filename) {${readFileSync(bundle, "utf8")}\n})`, {
  filename: bundle,
  cachedData: existsSync(bytecodeFile) ? readFileSync(bytecodeFile) : undefined,
});
script.runInThisContext()(require, bundle);
