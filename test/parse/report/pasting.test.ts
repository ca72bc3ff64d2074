import { describe, expect, test } from "vitest";
import { parseReport } from "../../../src/parse/report/parse-report.js";
import { fixture, show } from "./readings.js";

const reading = (text: string) => show(parseReport(text));

describe("however it is pasted", () => {
  const eachLine = (change: (line: string, index: number) => string) => (text: string) =>
    text.trimEnd().split("\n").map(change).join("\n");
  const wrapWords = (width: number) =>
    eachLine((line) => line.replace(new RegExp(`(.{1,${width}})(?: |$)`, "g"), "$1\n").trimEnd());
  const pastes: Record<string, (text: string) => string> = {
    "CRLF with a byte-order mark": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
    "CR only": (text) => text.replaceAll("\n", "\r"),
    "a Japanese syslog": eachLine((line, index) => `12月 25 10:00:${10 + (index % 50)} ホスト カーネル: ${line}`),
    "stacked prefixes": eachLine(
      (line, index) => `> > node-3 | 2025-01-14T13:05:41.${index}Z I, [vm#${index}] -- : ${line}`,
    ),
    "grep -n": eachLine((line, index) => `logs/run.log:${index + 95}:${line}`),
    "a fence amid prose": (text) =>
      `Subject: BUG: kernel NULL pointer dereference\n\nSee:\n\`\`\`\n${text}\`\`\`\nThanks`,
    "JSON lines": eachLine((line) => JSON.stringify({ PRIORITY: "4", MESSAGE: line, _HOSTNAME: "host" })),
    "one JSON string": (text) => JSON.stringify({ error: text }),
    HTML: (text) => text.replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\n", "<br>"),
    "a table": eachLine((line) => `| ${line} |`),
    CSV: eachLine((line) => `2025-01-14 13:05:41,host,4,"${line}"`),
    logfmt: eachLine((line) => `level=warning msg=${JSON.stringify(line)} vm=a`),
    "changing levels": eachLine((line, index) => `13:05:41 ${["INFO", "ERROR"][index % 2]} guest - ${line}`),
    "spelled-out colours": eachLine((line) => `^[[31m${line}^[[0m^M`),
    "Markdown escapes": eachLine((line) => line.replace(/[_[\]#*<>]/g, "\\$&")),
    "tabs for spaces": eachLine((line) => line.replace(/ {2,}/g, "\t")),
    "a Python list": (text) => `['${text.split("\n").join("', '")}']`,
    "all on one line": (text) => text.replaceAll("\n", " "),
    "every line twice": eachLine((line) => `${line}\n${line}`),
    "syslog, then wrapped": (text) => wrapWords(72)(eachLine((line) => `Jan 14 13:05:41 host kernel: ${line}`)(text)),
    "blank lines between": (text) => text.replaceAll("\n", "\n\n"),
    "no indentation": eachLine((line) => line.trim()),
    "newest first": (text) => text.trimEnd().split("\n").reverse().join("\n"),
    "other output between": eachLine((line, index) => (index % 3 ? line : `${line}\neth0: link is up`)),
    "wrapped at words": wrapWords(60),
    "cut at column 80": eachLine((line) => line.replace(/.{80}(?=.)/g, "$&\n")),
    "quoted-printable": (text) =>
      `Content-Transfer-Encoding: quoted-printable\n\n${text.replaceAll("=", "=3D").replace(/.{70}[^=\n]{3}/g, "$&=\n")}`,
  };
  const kasan = fixture("kasan-pipe.log");
  const originals = {
    kasan,
    "kasan without timestamps": kasan.replace(/^\[.{12}\] /gm, ""),
    oops: fixture("dmesg_x86_question_frames_suffixes_modules.txt"),
    arm32: fixture("arm32_logread_from_frames.txt"),
    powerpc: fixture("powerpc_nip_unreliable_frame.txt"),
    symbolised: fixture("decode_stacktrace_symbolised_kmsan.txt"),
    lockdep: fixture("lockdep_circular_journal_short_prefix.txt"),
    asan: fixture("sanitizer-double-free.log"),
    valgrind: fixture("user_valgrind_double_free.txt"),
  };

  describe.each(Object.entries(originals))("%s", (_, text) => {
    test.each(Object.entries(pastes))("%s", (_, paste) => {
      expect(reading(paste(text))).toEqual(reading(text));
    });
  });

  test("a lost start or end", () => {
    expect(parseReport(kasan.slice(kasan.indexOf("dump_stack_lvl"), kasan.indexOf("The buggy")))).toMatchObject([
      { function: "pipe_write", stacks: [{ role: "access" }, { role: "allocated" }] },
    ]);
    expect(parseReport(kasan.slice(0, kasan.indexOf("CPU:")))).toMatchObject([
      { kind: "out-of-bounds", function: "pipe_write" },
    ]);
  });
});
