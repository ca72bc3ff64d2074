import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { packageFile } from "../../../src/data/package-file.js";
import { createRepository, temporaryFolder } from "../../support/repository.js";
import { configure, expectText, index, openCrash, press, server } from "./site.js";

const CHECK = " || !labels[slot]";
const OOPS = `BUG: kernel NULL pointer dereference, address: 0000000000000000
RIP: 0010:shelf_label+0x18/0x30 [shelf]
Call Trace:
 shelf_pick+0x5a/0x70 [shelf]
 param_attr_store+0x9c/0x100
`;
const BUILDING = { timeout: 600_000 };

test("a module's patch is validated in QEMU, on Debian's own kernel, from the page", async () => {
  const sound = readFileSync(packageFile("test/fixtures/kernel/shelf.c"), "utf8");
  const { path, commit } = createRepository("shelf");
  commit("Add a shelf", { Kbuild: "obj-m := shelf.o\n", "shelf.c": sound.replace(CHECK, "") });
  await index(path);
  const repro = join(temporaryFolder(), "repro.sh");
  writeFileSync(repro, "#!/bin/sh\nmodprobe shelf\necho 2 > /sys/module/shelf/parameters/pick\ntrue\n");
  const kernel = readdirSync("/lib/modules").findLast((release) => release.endsWith("-cloud-amd64")) ?? "none";
  configure({ repos: { shelf: { targets: { debian: { kernel, repro, memory: 1024, cpus: 1, runs: 1 } } } } });

  const page = await openCrash("shelf", OOPS);
  await press(page, "Open a case");
  await press(page, "Run");
  await expectText(page, ".under-way", "run");
  await expectText(page, ".timeline figure .console", "RIP: 0010:shelf_label", BUILDING);
  await expectText(page, ".timeline details details", "Linux version");

  const id = new URL(page.url()).pathname.split("/").at(-1)!;
  const old = "ARRAY_SIZE(labels)";
  await server.client.cases("case-edit", { case: id, action: "replace", path: "shelf.c", old, text: old + CHECK });
  await press(page, "Validate");
  await expectText(page, "[aria-label=Verdict]", "crash-gone", BUILDING);
  await expectText(page, "[aria-label=Verdict] dl", "Still reachedshelf_labelshelf_pick");
});
