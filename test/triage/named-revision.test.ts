import { describe, expect, test } from "vitest";
import { readTag } from "../../src/parse/report/versions.js";
import { createHome } from "../support/evidence.js";
import { createRepository } from "../support/repository.js";
import { createKernel, entry, makefile, report } from "./kernel.js";

const STACK = "Call Trace:\n ring_write+0x48/0x60\n vfs_write+0x22/0x40\n";

describe("a kernel", async () => {
  const kernel = createKernel();
  const tagged = (tag: string, sublevel: number) => {
    const sha = kernel.commit(tag, { Makefile: makefile(sublevel) });
    kernel.git("tag", tag);
    return sha;
  };
  const [candidate, series, head] = [tagged("v6.2-rc3", 1), tagged("v6.1", 0), tagged("v6.1.91", 91)];
  const { index, ask } = createHome();
  await index(kernel.path, { rev: ["v6.1.90", "v6.2-rc3", "v6.1", "v6.1.91"], only: ["code"] });

  test.each([
    [report("6.1.90-generic"), kernel.base, "Using v6.1.90, which matches the report's release 6.1.90-generic."],
    [report("6.2.0-rc3+"), candidate, "Using v6.2-rc3"],
    [`Seen on 6.1.90, built with gcc 6.1.91.\n${STACK}`, kernel.base, "matches 6.1.90 on line 1"],
    [`${STACK}\nKernel: 6.2.0-rc3+\n6.1.90 works.`, candidate, "on line 5"],
    [`Linux version 6.1.90 (gcc 12.2.0)\n${STACK}`, kernel.base, "Using v6.1.90"],
    [`It began with 6.1.91.\n${report("6.1.90")}`, kernel.base, "the report's release"],
    [`Ubuntu 6.1.0-1036.36-oem 6.1.90\n${report("6.1.0-1036-oem")}`, kernel.base, "matches 6.1.90 on line 1"],
    [report("6.1.0-1036-oem"), series, "only starts the series"],
    [report("6.1.90-00012-gabcdef012345"), kernel.base, "whose own commit is not indexed"],
    [report(`6.1.89-00003-g${kernel.base.slice(0, 12)}`), kernel.base, "Using v6.1.90, which matches"],
    [`Also on 6.1.90.\n${report("6.1.92")}`, head, "The report is from 6.1.92"],
    [`Seen on 6.1.89.\n${STACK}`, head, "not indexed. Run `faultline index linux --rev v6.1.89`"],
  ])("%#", async (text, commit, note) => {
    const answer = await ask("triage", { report: text });
    expect(answer.commit).toBe(commit);
    expect(answer.notes.join("\n")).toContain(note);
  });

  test("each crash of a log has its own release", async () => {
    const two = `${report("6.1.90")}\n${report("6.2.0-rc3")}`;
    expect((await ask("triage", { report: two, crash: 2 })).commit).toBe(candidate);
  });
});

describe("another project", async () => {
  const project = createRepository("zfs");
  const tagged = (tag: string) => {
    const sha = project.commit(tag, { "ring.c": entry("ring_write", `return "${tag}"`) });
    project.git("tag", tag);
    return sha;
  };
  const [older, wanted, third] = [tagged("zfs-2.2.3"), tagged("zfs-2.2.4"), tagged("v3.1.0")];
  tagged("v6.1.90");
  const head = tagged("zfs-4.0.0");
  const { index, ask } = createHome();
  await index(project.path, { rev: ["zfs-2.2.3", "zfs-2.2.4", "v3.1.0", "v6.1.90", "zfs-4.0.0"], only: ["code"] });
  const triage = (prose: string, rev?: string) => ask("triage", { report: `${prose}\n\n${report()}`, rev });

  test.each([
    ["zfs-2.2.4-1", wanted],
    ["Distribution Version | 3.1\nKernel Version | 6.1.90\nOpenZFS Version | 2.2.4", wanted],
    ["[    3.100000] ZFS: Loaded module v2.2.4-0ubuntu1, ZFS pool version 5000", wanted],
    ["It crashes after I upgraded from 2.2.3 to 2.2.4.", wanted],
    ["It works on 2.2.4 but crashes with 2.2.3.", older],
    ["2.2.3 was fine. 2.2.4 does not work.", wanted],
    ["*** Booting build v3.1.0 ***", third],
    ["Version: 3.1", third],
  ])("%s", async (prose, commit) => {
    expect(await triage(prose)).toMatchObject({
      commit,
      notes: expect.arrayContaining([expect.stringMatching(/^Using /)]),
    });
  });

  test.each([
    ["", undefined],
    ["Built with gcc version 3.1.0 against libring-2.2.4 and /usr/lib/libz.so.2.2.3, after 3.1 seconds.", undefined],
    ["zfs 2.2.5", "names 2.2.5 on line 1, which is not indexed"],
    ["zfs-2.2.4-rc1", "not indexed"],
    ["Seen on 2.2.3 and 2.2.4.", "could be from any of 2.2.3, 2.2.4"],
  ])("the default revision after %j", async (prose, note) => {
    const { commit, notes } = await triage(prose);
    expect(commit).toBe(head);
    expect(notes.filter((text) => /^Using |^The report /.test(text))).toEqual(
      note ? [expect.stringContaining(note)] : [],
    );
  });

  test("a revision that is given wins", async () => {
    const { commit, notes } = await triage("zfs-2.2.4", "zfs-2.2.3");
    expect(commit).toBe(older);
    expect(notes.join()).not.toContain("Using");
  });
});

test.each([
  ["RELEASE-4.20.0", "4.20"],
  ["release/14.1.0", "14.1"],
  ["curl-8_5_1", "8.5.1"],
  ["zephyr-v3.1.0", "3.1"],
  ["OpenSSL_1_1_1w", "1.1.1w"],
  ["v2.6.32.5", "2.6.32.5"],
  ["v6.1.90-rt30", undefined],
  ["next-20240105", undefined],
])("the tag %s is version %s", (tag, version) => expect(readTag(tag)?.version).toBe(version));
