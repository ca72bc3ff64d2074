import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { VectorStore } from "../../src/data/index/vectors.js";
import { packageFile } from "../../src/data/package-file.js";
import { numbered, repositoryOf, STAGES, subjects } from "../semantic/history.js";
import { embeddingsServer } from "../semantic/servers.js";
import { createHome } from "../support/evidence.js";

const PARAPHRASES = {
  "usb: fix oops when the webcam is unplugged": "crash on disconnecting a camera",
  "docs: correct spelling mistakes": "typos in the manual",
  "sound: silence the speaker when headphones are inserted": "mute audio output",
  "pm: restore registers on resume from suspend": "broken after waking from sleep",
  "net: compute the checksum of outgoing packets": "ethernet frames sent with a bad crc",
  "kbuild: silence a gcc warning": "the compiler complains",
};

test("the default model, downloaded by name, finds commits that share no word with the question", async () => {
  const repository = repositoryOf(Object.keys(PARAPHRASES));
  const { index, ask } = createHome();
  await index(repository.path, { only: ["history"] });
  for (const text of Object.values(PARAPHRASES)) expect((await ask("similar", { text })).results).toEqual([]);

  for (const embedWhole of [false, true]) {
    await index(repository.path, { only: ["embeddings"], reembed: true, embedWhole });
    for (const [subject, text] of Object.entries(PARAPHRASES)) {
      expect(subjects(await ask("similar", { text }))[0]).toBe(subject);
    }
  }
});

test("after kills around its writes, embedding ends with one right vector for each commit", async () => {
  const server = await embeddingsServer();
  const repository = repositoryOf(["plug a leak", ...numbered("change", 4000), "mend a typo"]);
  const { home, index, ask } = createHome();
  await index(repository.path, { only: ["history"] });
  const script = `const { indexRepository } = await import(process.argv[1]);
    const onProgress = ({ stage }) => stage === "embeddings" && console.log(stage);
    await indexRepository(process.argv[2], JSON.parse(process.argv[3]), { onProgress });`;
  const input = JSON.stringify({ repo: "project", only: ["embeddings"], ...server.options });
  const parameters = [packageFile("dist/indexer/index-repository.js"), home, input];
  const store = new VectorStore();

  for (const delay of [150, 400, 550, 45, 95, 180]) {
    const child = spawn(process.execPath, ["--input-type=module", "-e", script, ...parameters]);
    const ended = once(child, "exit");
    await Promise.race([once(child.stdout, "data"), ended]);
    await sleep(delay);
    child.kill("SIGKILL");
    await ended;
    const table = await store.open(join(home, "indexes/project"));
    expect(table?.embedded.count()).toBe(table?.rows);
    expect(subjects(await ask("similar", { text: "leak" }))).toContain("plug a leak");
  }

  await index("project", { ...STAGES, ...server.options });
  const table = await store.open(join(home, "indexes/project"));
  store.close();
  expect([table?.rows, table?.embedded.count(), table?.indexed]).toEqual([4002, 4002, 4002]);
  expect(subjects(await ask("similar", { text: "forgotten" }))[0]).toBe("plug a leak");
  expect(subjects(await ask("similar", { text: "spelling" }))[0]).toBe("mend a typo");
});
