import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { packageFile } from "../../src/data/package-file.js";
import { environmentOf, MAIN_FILE } from "../support/command-line.js";
import { copyOfHome } from "../support/releases.js";
import { temporaryFolder } from "../support/repository.js";
import { createScenarios, expectRecovery, type Scenario } from "./interruptions.js";

const scenarios = await createScenarios();
const SEED = Number(process.env.SEED ?? 9);

describe("SIGKILL", () => {
  const library = join(temporaryFolder(), "kill-at-write.so");
  execFileSync("cc", ["-shared", "-fPIC", "-o", library, packageFile("test/fixtures/kill-at-write.c"), "-ldl"]);

  /** Runs the command until its write number `point`; 0 lets it end. */
  async function run({ args, home: start }: Scenario, point: number, wholeGroup = false) {
    const [home, log] = [copyOfHome(start), join(temporaryFolder(), "log")];
    const env = { LD_PRELOAD: library, KILL_FOLDER: home, KILL_LOG: log, KILL_AT: String(point) };
    const child = spawn(process.execPath, [MAIN_FILE, ...args], {
      env: environmentOf({ home, env: wholeGroup ? { ...env, KILL_GROUP: "1" } : env }),
      cwd: home,
      detached: true,
      stdio: "ignore",
    });
    const [, signal] = await once(child, "exit");
    return { home, signal, writes: readFileSync(log, "utf8").trimEnd().split("\n") };
  }

  /** Most writes are pages of the log. Drawing from each kind in turn also reaches the rare ones, such as renames. */
  function choosePoints(writes: string[], count: number) {
    const kinds = new Map<string, number[]>();
    for (const [at, write] of writes.entries()) {
      const [call, file = ""] = write.split(/ +/);
      const kind = /^index\.db/.test(file) ? `${call} ${file}` : `${call} ${/\.[a-z]+(?=#|$)/.exec(file)}`;
      kinds.set(kind, [...(kinds.get(kind) ?? []), at + 1]);
    }
    const dice = fc.sample(fc.noBias(fc.nat()), { seed: SEED, numRuns: 1000 });
    const take = <Item>(items: Item[]) => items.splice(dice.pop()! % items.length, 1)[0]!;
    const points: number[] = [];
    for (let left: number[][] = []; points.length < count; points.push(take(take(left)))) {
      if (left.length === 0) left = [...kinds.values()].filter(({ length }) => length > 0);
    }
    return points;
  }

  test.concurrent.each([
    ["embeddings", 12],
    ["history", 10],
    ["code", 10],
    ["first", 8],
    ["removal", 12],
    ["deepened", 8],
  ] as const)("%s: at %i seeded writes", async (name, count) => {
    const scenario = scenarios[name];
    const { writes } = await run(scenario, 0);
    for (const [at, point] of choosePoints(writes, count).entries()) {
      const place = `write ${point} of ${writes.length}, ${writes[point - 1]?.trim()}`;
      let killed = await run(scenario, point, at % 2 === 0);
      // LanceDB may make a write or two fewer than it did before.
      for (let back = 1; !killed.signal && back < 10; back++) killed = await run(scenario, point - back, true);
      expect(killed.signal, place).toBe("SIGKILL");
      await expectRecovery(scenario, killed.home, place);
    }
  });
});

/** Runs a shell script where `$FAULTLINE_HOME` is a real file system of its own, mounted by bubblewrap. */
async function onVolume(mount: (home: string) => string[], script: string, args: string[], env = {}) {
  const home = temporaryFolder();
  const command = [...mount(home), "sh", "-c", script, "sh", process.execPath, MAIN_FILE, ...args];
  const child = spawn("bwrap", ["--dev-bind", "/", "/", ...command], { env: environmentOf({ home, env }), cwd: "/" });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  return { stdout, stderr };
}

describe("a full disk", () => {
  const FILL_AND_RUN = `cp -r "$START/." "$FAULTLINE_HOME"; cd "$FAULTLINE_HOME"
    cat /dev/zero >filler 2>/dev/null; truncate -s -"$ROOM" filler
    "$@" >/dev/null; echo "exit $?"
    cat /dev/zero >>filler 2>/dev/null; "$1" "$2" def step_1 --rev v1 2>/dev/null
    rm filler; cp -r . "$END"`;

  test.concurrent.each([
    ["first", "0"],
    ["first", "100K"],
    ["code", "0"],
    ["code", "900K"],
    ["history", "12M"],
    ["embeddings", "0"],
    ["embeddings", "80K"],
    ["removal", "200K"],
  ] as const)("%s: with %s free", async (name, room) => {
    const scenario = scenarios[name];
    const env = { START: scenario.home, END: temporaryFolder(), ROOM: room };
    const mount = (home: string) => ["--size", String(48 * 2 ** 20), "--tmpfs", home];
    const { stdout, stderr } = await onVolume(mount, FILL_AND_RUN, scenario.args, env);
    expect(stdout, stderr).toMatch(/^exit 3\n/);
    expect(stderr).toMatch(/^faultline: .*free space/m);
    if (name !== "first") expect(stdout).toContain("int step_1(int slot)");
    await expectRecovery(scenario, env.END, name);
  });
});

test("a prebuilt index is searched and verified on a read-only volume", async () => {
  const { result } = scenarios.embeddings;
  expect(existsSync(join(result, "indexes/project/index.db-shm"))).toBe(true);
  const script = '"$@" def step_1 && "$@" similar forgotten --json && "$@" verify';
  const { stdout, stderr } = await onVolume((home) => ["--ro-bind", result, home], script, []);
  expect(stdout, stderr).toMatch(/int step_1.*"semantic":true.*project: intact/s);
});
