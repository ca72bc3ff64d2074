import { expect, test } from "vitest";
import { requireCrashes } from "../../src/parse/report/parse-report.js";
import { rankSuspects } from "../../src/triage/rank-suspects.js";
import { createHome } from "../support/evidence.js";
import { createRepository } from "../support/repository.js";

const using = (name: string, type: string, body: string) => `void ${name}(struct ${type} *it)\n{\n\t${body};\n}\n`;
const repository = createRepository("ports");
repository.commit("Import", {
  "port/send.c": using("port_send", "port", "it->queue->length++"),
  "port/close.c": using("port_close", "port", "kfree(it->queue)") + using("port_count", "port", "count(it->queue)"),
  "port/reset.c": using("port_reset", "port", "it->queue = NULL"),
  "port/disk.c": using("disk_reset", "disk", "it->queue = NULL"),
  // These make the member's name too common to follow by the name alone.
  ...Object.fromEntries(
    [...Array(10).keys()].map((at) => [`other/${at}.c`, using(`other_${at}`, "disk", "it->queue = 0")]),
  ),
});
const { index, evidence } = createHome();
await index(repository.path);

test("whoever frees or clears the member that faulted is a suspect, unless it is another struct's", async () => {
  const [crash] = requireCrashes("BUG: kernel NULL pointer dereference, address: 8\nRIP: 0010:port_send+0x8/0x10\n");
  const { functions } = rankSuspects(await evidence.context().snapshot({}), crash);
  const features = Object.fromEntries(functions.map(({ routine, features }) => [routine.name, features]));
  expect(Object.keys(features).sort()).toEqual(["port_close", "port_reset", "port_send"]);
  expect(features.port_close.freesObject).toBeGreaterThan(0);
  expect(features.port_reset.clearsObject).toBeGreaterThan(0);
});
