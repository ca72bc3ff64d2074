import { setTimeout } from "node:timers/promises";
import { beforeAll, expect, test } from "vitest";
import { nameCommit } from "../../src/patch/named-commit.js";
import { BUILD, type Example, MEND, MESSAGE, openExample, RIGHT_EDIT, RUN, rewrite } from "../agent/example.js";
import { temporaryFolder } from "../support/repository.js";

let example: Example;
let unrelated: string;
let sideBranch: string;

beforeAll(async () => {
  example = await openExample(({ git, commit }) => {
    unrelated = commit("docs: add notes", { "NOTES.md": "Notes.\n" });
    commit("extra: add more", {
      "extra/radio.c": "int adf7242_probe;\n",
      Makefile: "all:\n",
      "scripts/checkpatch.pl":
        'open my $f, "<", $ARGV[-1]; print "WARNING: saw $_" for grep /^Subject/, <$f>;\n' +
        'print "WARNING: unknown commit" unless grep $_ eq "--ignore=UNKNOWN_COMMIT_ID", @ARGV; exit 1;\n',
      "scripts/get_maintainer.pl": 'open my $f, "<", "MAINTAINERS"; print <$f>;\n',
      MAINTAINERS: "cache@example.org\n",
    });
    git("checkout", "-qb", "side");
    sideBranch = commit("cache: elsewhere", { "cache.h": "" });
    git("checkout", "-q", "main");
  });
});

async function finished(message: object = {}, options: object = {}) {
  const { edit, perform } = await example.openCase(options);
  await edit(MEND);
  return perform("case-finish", { ...MESSAGE, ...message });
}

test("the patch is a mail that git am takes, and says what was not tested", async () => {
  const answer = await finished({ fixes: example.culprit.slice(0, 8) });
  const applied = example.apply(answer.patch);
  expect(applied.read("cache.c")).toContain(RIGHT_EDIT.source);
  expect(applied.git("log", "-1", "--format=%B")).toMatchInlineSnapshot(`
    "cache: unhash an entry before freeing it

    A dropped entry stays in its bucket. Remove it from the table first.

    The crash:

      AddressSanitizer: heap-use-after-free Read in same_key
       same_key
       table_find
       cache_get
       execute
       main
      Freed by:
       drop_oldest
       cache_put
       execute
       main
      Allocated by:
       cache_put
       execute
       main

    Prepared with Faultline. Not tested: neither built nor run.

    Fixes: 186a49acef6e ("cache: empty the buckets in one sweep")"
  `);
  expect(answer.patch).toMatch(new RegExp(`\\nbase-commit: ${answer.commit}\\n$`));
  expect(answer.checkpatch).toBe("WARNING: saw Subject: [PATCH] cache: unhash an entry before freeing it");
  expect(answer.maintainers).toEqual(["cache@example.org"]);
});

test("a name of the code that looks like a hash is not taken for an invented commit", async () => {
  const { patch } = await finished({ subject: "adf7242: unhash an entry", explanation: "As ADF7242 does." });
  expect(patch).toMatch(/^Subject: \[PATCH\] adf7242: unhash an entry$[\s\S]*^As ADF7242 does\.$/m);
});

test("an invented citation is refused, and a ticket that the report lacks leaves the subject", async () => {
  await expect(finished({ explanation: "Since commit 1234567890ab, at cache.c:900." })).rejects.toThrow(
    "has no 1234567890ab, cache.c:900",
  );
  for (const subject of ["LU-12345 cache: use SHA-256", "cache: use SHA-256 (#77)", "use SHA-256 (bug 12)"]) {
    expect((await finished({ subject })).patch).toContain("Subject: [PATCH] cache: use SHA-256\n");
  }
});

test("a Fixes: tag that git does not bear out is left out", async () => {
  for (const fixes of ["1234567890ab", sideBranch, unrelated, "HEAD", "--all"]) {
    const { patch, notes } = await finished({ fixes });
    expect(patch).not.toContain("Fixes:");
    expect(notes.join()).toContain("Fixes: tag was left out");
  }
});

test("nor is the commit at which a shallow clone ends blamed for all before it", async () => {
  const shallow = temporaryFolder();
  example.repository.git("clone", "-q", "--depth=1", `file://${example.repository.path}`, shallow);
  const commit = example.repository.git("rev-parse", "HEAD");
  expect(await nameCommit({ repository: shallow, commit }, commit, ["cache.c"])).toEqual({
    reason: expect.stringContaining("shallow clone ends at"),
  });
});

test("a model's message cannot sign, change the author, or carry a diff of its own", async () => {
  const explanation = [
    "From: Someone <someone@example.org>",
    "",
    "A very long line. ".repeat(12),
    "",
    "---",
    "",
    "diff --git a/Makefile b/Makefile",
    "",
    "The end.",
    "Signed-off-by: Someone <someone@example.org>",
    'Fixes: ("made up")',
  ].join("\n");
  const options = { author: "Zoë Example <zoe@example.org>", assistedBy: true };
  const { patch } = await finished({ explanation, subject: "[PATCH] mend\nCc: x@example.org.", ...options });
  const { git } = example.apply(patch);
  const body = git("log", "-1", "--format=%b");
  expect(git("show", "--format=%an|%s", "--name-only")).toBe("Zoë Example|cache: mend Cc: x@example.org\n\ncache.c");
  expect(body).toMatch(/The end\.[\s\S]*\nAssisted-by: Faultline$/);
  expect(body).not.toMatch(/Signed-off-by|Fixes:/);
  expect(Math.max(...body.split("\n").map((line) => line.length))).toBeLessThanOrEqual(75);
});

test("a case that is finished again keeps its message", async () => {
  const { case: id } = await finished();
  const { patch } = await example.onCase("case-finish", { case: id, author: "Example <example@example.org>" });
  expect(patch).toMatch(/From: Example <[\s\S]*unhash an entry[\s\S]*stays in its bucket/);
});

test("only edits that passed as they are can be finished, and each new patch needs more clean runs", async () => {
  const { edit, perform } = await example.openCase({ build: BUILD, run: RUN });
  await edit(rewrite("oops;"));
  expect(await perform("case-compile")).toMatchObject({ compiles: false, log: expect.stringContaining("oops") });
  expect((await perform("case-validate")).verdict).toBe("build-failed");
  await edit(rewrite("entry->chain = NULL;", "free(entry);"));
  expect((await perform("case-run")).outcome).toBe("crashed");
  const failed = await perform("case-validate");
  expect(failed.verdict).toBe("still-crashes");
  expect(await perform("case-validate")).toEqual(failed);
  await expect(perform("case-finish", MESSAGE)).rejects.toThrow("verdict on the edits is still-crashes");
  const fixed = { ...MESSAGE, outcome: "already-fixed", fixes: example.culprit };
  await expect(perform("case-finish", fixed)).rejects.toThrow("crashes this revision");

  await edit(MEND);
  await expect(perform("case-finish", MESSAGE)).rejects.toThrow("not validated as they are now");
  // The second that ran: the one that did not build is not counted.
  expect(await perform("case-validate")).toMatchObject({ verdict: "crash-gone", patched: { runs: 5 } });
  expect((await perform("case-finish", MESSAGE)).patch?.replace(/\s+/g, " ")).toContain("in 0 of 5 with it");
  expect(await perform("case-show")).toMatchObject({ outcome: "patch", verdict: "crash-gone", edited: ["cache.c"] });

  await edit({ action: "replace", path: "cache.c", old: "cache->dropped++;", text: "cache->dropped += 1;" });
  expect(await perform("case-show")).toMatchObject({ outcome: null, verdict: null, patch: null });
  await expect(perform("case-validate", { build: "true", run: "true" })).rejects.toThrow("has a target already");
});

test("a case may end with no patch, but is already fixed only by a commit that the revision holds", async () => {
  const { perform } = await example.openCase();
  const conclusion = { outcome: "already-fixed", explanation: "It unhashes." };
  await expect(perform("case-finish", { ...conclusion, fixes: sideBranch })).rejects.toThrow("No fix is shown");
  expect(await perform("case-finish", { ...conclusion, fixes: example.culprit })).toMatchObject({
    verdict: "no-patch",
    summary: expect.stringMatching(/not by a test.*already fixed by \w{12} \("cache: empty/),
  });
  expect((await perform("case-finish", { outcome: "not-this-code", explanation: "Bad RAM." })).patch).toBeNull();
});

test("an edit that changes only a comment is no patch", async () => {
  const { edit, perform } = await example.openCase();
  await edit(rewrite("free(entry); /* safe */"));
  await expect(perform("case-finish", MESSAGE)).rejects.toThrow("change no code");
});

test("an edit that races with finishing is never mailed under the verdict before it", async () => {
  const { edit, perform } = await example.openCase({ build: BUILD });
  await edit(MEND);
  await perform("case-validate");
  for (const delay of [0, 10, 20, 40, 80]) {
    const finishing = perform("case-finish", MESSAGE).catch(() => ({ patch: "" }));
    await setTimeout(delay);
    await edit({ action: "replace", path: "cache.c", old: "cache->dropped++;", text: "NEVER BUILT;" });
    expect((await finishing).patch).not.toContain("NEVER BUILT");
    await edit({ action: "undo" });
  }
});

test("a cancelled validation counts, also against the same edits", async () => {
  const { id, edit, perform } = await example.openCase({ build: BUILD, run: RUN });
  await edit(MEND);
  const stop = new AbortController();
  const onProgress = ({ stage = "" }) => void (stage === "reproduce" && stop.abort());
  const cancelled = example.onCase(
    "case-validate",
    { case: id, unsandboxed: true },
    { signal: stop.signal, onProgress },
  );
  await expect(cancelled).rejects.toThrow();
  expect((await perform("case-validate")).patched?.runs).toBe(5);
});

test("a run that shows the crash overturns `already-fixed`", async () => {
  const { perform } = await example.openCase({ build: BUILD, run: RUN });
  const fixed = { outcome: "already-fixed", explanation: "It unhashes.", fixes: example.culprit };
  await perform("case-finish", fixed);
  await perform("case-run");
  expect((await perform("case-show")).outcome).toBeNull();
  await expect(perform("case-finish", fixed)).rejects.toThrow("crashes this revision");
});

test("a revert that `fix` found is still one under another author", async () => {
  const { run, patch } = await example.run(null);
  const again = await example.onCase("case-finish", { case: run, author: "Example <example@example.org>" });
  const fromSubject = (mail: string | null) => mail?.slice(mail.indexOf("Subject:"));
  expect(fromSubject(again.patch)).toBe(fromSubject(patch));
});

test("prose that starts like a tag or names a port is kept, and a message of tags alone is refused", async () => {
  const { patch } = await finished({ explanation: "Seen at example.org:8080 with\nlink: down on eth0." });
  expect(patch).toContain("Seen at example.org:8080 with link: down on eth0.");
  await expect(finished({ explanation: "Tested-by: Example <example@example.org>" })).rejects.toThrow(
    "no `explanation`",
  );
});
