import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { endpointOf } from "../../src/agent/model/endpoint.js";
import { withModel, withTarget } from "../../src/data/configured.js";
import { readUserConfig, repoConfig } from "../../src/data/user-config.js";
import { temporaryFolder } from "../support/repository.js";

const folder = temporaryFolder();
afterEach(() => vi.unstubAllEnvs());

async function read(config: object | string, repo = "linux") {
  const path = join(folder, "config.json");
  writeFileSync(path, typeof config === "string" ? config : JSON.stringify(config));
  vi.stubEnv("FAULTLINE_CONFIG", path);
  return repoConfig(await readUserConfig(), repo);
}

const kasan = { config: "kasan.config", repro: "/crashes/repro.c", runs: 5 };

test("the only target is the default, options lie over it, and paths start at the file", async () => {
  const config = await read({ repos: { linux: { targets: { kasan } } } });
  expect(withTarget({ runs: 9, repro: undefined }, config)).toEqual({
    ...kasan,
    target: "kasan",
    config: join(folder, "kasan.config"),
    runs: 9,
  });
  expect(withTarget({ target: "none" }, config)).toEqual({ target: "none" });
  expect(withTarget({ build: "make" }, config)).toEqual({ build: "make" });
  expect(() => withTarget({ target: "kmsan" }, config)).toThrow("Name one of its targets: kasan.");
});

test("a model comes from the option, else the repository, else the top of the file", async () => {
  const file = { model: "general", temperature: 1, baseUrl: "http://file.test/v1", repos: { linux: { model: "own" } } };
  const config = await read(file);
  expect(withModel({}, config)).toEqual({ model: "own", temperature: 1 });
  expect(withModel({ model: "given" }, config).model).toBe("given");
  expect(withModel({ model: "none" }, config).model).toBeUndefined();
  expect(withModel({}, await read(file, "constructor"))).toMatchObject({ model: "general" });

  vi.stubEnv("OPENAI_BASE_URL", "");
  expect(endpointOf(config).baseUrl).toBe("http://file.test/v1");
  vi.stubEnv("OPENAI_BASE_URL", "http://environment.test/v1");
  expect(endpointOf(config).baseUrl).toBe("http://environment.test/v1");
});

test("a byte-order mark and CRLF change nothing", async () => {
  expect((await read('\ufeff{\r\n"model": "m"\r\n}')).model).toEqual({ model: "m" });
});

test.each([
  ['{"model": "m",}', /not JSON at line 1/],
  [{ modle: "m" }, /has no field "modle"/],
  [
    { repos: { linux: { targets: { kasan: { ...kasan, runs: "5" } } } } },
    /repos.linux.targets.kasan.runs in .* must be a number/,
  ],
  [{ repos: { linux: { targets: { kasan: { run: "./a" } } } } }, /either "config" or "build"/],
  [{ repos: { linux: { targets: { kasan }, defaultTarget: "kmsan" } } }, /defaultTarget is not among/],
])("%j is refused with its cause", async (config, cause) => {
  await expect(read(config)).rejects.toThrow(cause);
});
