export type Mangling = (text: string) => string;

export const linesOf = (text: string) => text.trimEnd().split("\n");
export const eachLine =
  (change: (line: string, index: number) => string): Mangling =>
  (text) =>
    linesOf(text).map(change).join("\n");

/** As a mail client does: a word longer than the line is left whole. */
export function wrapWords(width: number): Mangling {
  const fullLine = new RegExp(`(?=.{${width + 1}})( *\\S(?:.{0,${width - 2}}\\S|\\S*)) +|.+`, "g");
  return eachLine((line) => line.replace(fullLine, (rest, full) => (full ? `${full}\n` : rest)));
}

const second = (index: number) => String(Math.min(59, index)).padStart(2, "0");

/** Each puts a prefix on every line. */
export const LOGGERS: Record<string, Mangling> = {
  syslog: eachLine((line) => `Jan 14 13:05:41 host kernel: ${line}`),
  "a Japanese syslog": eachLine((line, index) => `12月 25 10:00:${second(index)} ホスト カーネル: ${line}`),
  "a Russian journal": eachLine((line, index) => `дек 25 10:00:${second(index)} узел-1 ringd[812]: ${line}`),
  "Arabic digits": eachLine((line) => `٢٥/١٢ ١٠:٠٠:٠١ خادم: ${line}`),
  "dmesg -T in French": eachLine((line, index) => `[mer. déc. 25 10:00:${second(index)} 2024] ${line}`),
  "a CI runner": eachLine((line, index) => `2025-01-14T13:05:41.${1000 + index}Z ${line}`),
  "docker compose": eachLine((line) => `node-3  | ${line}`),
  "Ruby's logger": eachLine((line, index) => `I, [vm#${index}] -- : ${line}`),
  "grep -n": eachLine((line, index) => `logs/run.log:${index + 95}:${line}`),
  CSV: eachLine((line) => `2025-01-14 13:05:41,host,4,"${line}"`),
  "changing levels": eachLine((line, index) => `13:05:41 ${["INFO", "ERROR"][index % 2]} guest - ${line}`),
};

/** Each takes text from any of the loggers. */
export const CARRIERS: Record<string, Mangling> = {
  "CRLF with a byte-order mark": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "a mail's quoting": eachLine((line) => `> > ${line}`),
  indentation: eachLine((line) => `    ${line}`),
  "a fence amid prose": (text) =>
    `Subject: BUG: kernel NULL pointer dereference\n\nSee:\n\`\`\`\n${text}\n\`\`\`\nThanks`,
  "JSON lines": eachLine((line) => JSON.stringify({ PRIORITY: "4", MESSAGE: line, _HOSTNAME: "host" })),
  "one JSON string": (text) => JSON.stringify({ error: text }),
  HTML: (text) => text.replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\n", "<br>"),
  "a table": eachLine((line) => `| ${line} |`),
  logfmt: eachLine((line) => `level=warning msg=${JSON.stringify(line)} vm=a`),
  "spelled-out colours": eachLine((line) => `^[[31m${line}^[[0m^M`),
  "Markdown escapes": eachLine((line) => line.replace(/[_[\]#*<>]/g, "\\$&")),
  "CR only": (text) => text.replaceAll("\n", "\r"),
  "tabs for spaces": eachLine((line) => line.replace(/ {2,}/g, "\t")),
  "a Python list": (text) => `['${text.split("\n").join("', '")}']`,
  "blank lines between": (text) => text.replaceAll("\n", "\n\n"),
  "quoted-printable": (text) =>
    `Content-Transfer-Encoding: quoted-printable\n\n${text.replaceAll("=", "=3D").replace(/.{70}[^=\n]{3}/g, "$&=\n")}`,
};

/** Each loses the ends of lines, their order, or some of the text. */
export const LOSSES: Record<string, Mangling> = {
  "no indentation": eachLine((line) => line.trim()),
  "every line twice": eachLine((line) => `${line}\n${line}`),
  "other output between": eachLine((line, index) => (index % 3 ? line : `${line}\neth0: link is up`)),
  "newest first": (text) => linesOf(text).reverse().join("\n"),
  "wrapped at 50": wrapWords(50),
  "wrapped at 60": wrapWords(60),
  "wrapped at 72": wrapWords(72),
  "syslog, then wrapped": (text) => wrapWords(72)(LOGGERS.syslog!(text)),
  "cut at column 80": eachLine((line) => line.replace(/.{80}(?=.)/g, "$&\n")),
};

const NOISE = /Not tainted|Hardware name|Code:|Modules linked|^\s*[RC]\w\w?:.* [RC]\w+:|<\/?[A-Z]+>|cut here|end trace/;

/** What an author does to a report for a commit message. */
export const TRIMMINGS: Record<string, Mangling> = {
  "without timestamps, registers and guesses": (text) =>
    linesOf(text)
      .map((line) => line.replace(/^\[ *\d+\.\d+\]/, "  "))
      .filter((line) => !NOISE.test(line) && !/^\s*\? /.test(line))
      .join("\n"),
  "without offsets": eachLine((line) => line.replace(/\+0x\w+\/0x\w+/, "")),
  "without addresses": eachLine((line) => line.replace(/\[<\w+>\] /g, "").replace(/(?<=#\d+ +)0x\w+ in /, "")),
  "without the # that git takes for a comment": eachLine((line) => line.replace(/^\s*#(?=\d+ +\S+ )/, "")),
  "with dots": eachLine((line, index) => (index % 5 === 4 ? `${line}\n[...]` : line)),
  "amid prose": (text) =>
    `ring: fix a use after free\n\nIt is freed in ring_drop() too early:\n\n${text}\nTake a reference in ring_open().\n`,
};
