/**
 * `decode` beside the kernel's scripts/faddr2line, on the first crash of each log.
 *
 *   tsx bench/decode.ts agree|time --faddr2line PATH [--debug PATH]... LOG...
 *
 * `agree` compares function, file and line through all inlined frames. faddr2line looks up the address that it is
 * given, and a caller's frame holds the one after its call, so such a frame is asked for both as printed and less one.
 * `time` sets the whole command beside faddr2line, which gets all of a binary's frames in one call.
 */
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { z } from "zod";
import { decodedCrash, type Frame } from "../src/contract/crash.js";
import { findAmong, findInstalled, KERNEL } from "../src/debug/find-binaries.js";
import { medianOf, type Times, timesOf } from "./child-times.js";
import { FAULTLINE, output } from "./processes.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    faddr2line: { type: "string" },
    debug: { type: "string", multiple: true, default: [] },
    runs: { type: "string", default: "3" },
  },
});
const [mode, ...logs] = positionals;
const { faddr2line = "", debug } = values;
if (!faddr2line || logs.length === 0 || (mode !== "agree" && mode !== "time"))
  throw new Error("Usage: bench/decode.ts agree|time --faddr2line PATH [--debug PATH]... LOG...");

interface Sample {
  binary: string;
  frame: Frame;
  isRunning: boolean;
  /** As `function path:line`, innermost first. */
  places: string[];
}

const nameFrame = ({ symbol, function: name, offset = 0, size = 0 }: Frame, less = 0): string =>
  `${symbol ?? name}+0x${(offset - less).toString(16)}/0x${size.toString(16)}`;

const decode = (log: string): string =>
  output(".", [...FAULTLINE, "decode", log, "--json", ...debug.flatMap((path) => ["--debug", path])]);

async function samplesOf(log: string): Promise<Sample[]> {
  const [crash] = z.object({ crashes: z.array(decodedCrash) }).parse(JSON.parse(decode(log))).crashes;
  const text = readFileSync(log, "utf8");
  const samples: Sample[] = [];
  let places: string[] = [];
  for (const frame of crash?.stacks.flatMap(({ machinery, frames }) => [...machinery, ...frames]) ?? []) {
    if (frame.line) places.push(`${frame.function} ${frame.path}:${frame.line}`);
    if (frame.inlined) continue;
    const name = frame.module ?? KERNEL;
    const [binary] = [...(await findAmong(debug)(name)), ...(await findInstalled(crash?.release ?? "")(name))];
    if (binary && frame.size)
      samples.push({ binary, frame, isRunning: text.includes(`RIP: 0010:${nameFrame(frame)}`), places });
    places = [];
  }
  return samples;
}

/** By binary and address, what faddr2line says. It is left out where that gives no answer, or several. */
function askFaddr2line(samples: Sample[], addressesOf: (sample: Sample) => string[]): Map<string, string[]> {
  const answers = [...new Set(samples.map(({ binary }) => binary))].flatMap((binary) => {
    const addresses = new Set(samples.filter((sample) => sample.binary === binary).flatMap(addressesOf));
    const { stdout } = spawnSync("bash", [faddr2line, binary, ...addresses], { encoding: "utf8" });
    const blocks = [...stdout.matchAll(/^(\S+\/0x\w+):\n((?:.+ at .+\n)+)/gm)];
    const single = blocks.filter(([, address]) => blocks.filter(([, other]) => other === address).length === 1);
    return single.map(([, address, lines = ""]): [string, string[]] => [
      `${binary} ${address}`,
      [...lines.matchAll(/(\w+)\S* at (\S+:\d+)/g)].map(([, name, place]) => `${name} ${place}`),
    ]);
  });
  return new Map(answers);
}

/** faddr2line leaves the build's folder in a module's paths. */
function isSame(ours: string[], theirs: string[]): boolean {
  const matches = (place: string, index: number): boolean => {
    const [[name, path], [otherName, otherPath]] = [place.split(" "), (theirs[index] ?? "").split(" ")];
    return name === otherName && `/${otherPath}`.endsWith(`/${path}`);
  };
  return ours.length === theirs.length && ours.every(matches);
}

async function agree(): Promise<void> {
  const all: Sample[] = [];
  for (const log of logs) all.push(...(await samplesOf(log)));
  const samples = [...new Map(all.map((sample) => [`${sample.binary} ${nameFrame(sample.frame)}`, sample])).values()];
  const ranAt = ({ frame, isRunning }: Sample): string => nameFrame(frame, isRunning ? 0 : 1);
  const answers = askFaddr2line(samples, (sample) => [ranAt(sample), nameFrame(sample.frame)]);
  console.log(
    `${samples.length} distinct frames, of which decode resolves ${samples.filter(({ places }) => places[0]).length}`,
  );
  const ways = { "at the instruction that ran": ranAt, "as printed": ({ frame }: Sample) => nameFrame(frame) };
  for (const [way, addressOf] of Object.entries(ways)) {
    const pairs = samples.map((sample) => ({
      ...sample,
      theirs: answers.get(`${sample.binary} ${addressOf(sample)}`) ?? [],
    }));
    const both = pairs.filter(({ places, theirs }) => places.length > 0 && theirs.length > 0);
    const differing = both.filter(({ places, theirs }) => !isSame(places, theirs));
    const resolved = pairs.filter(({ theirs }) => theirs.length > 0).length;
    console.log(
      `${way}: faddr2line resolves ${resolved}; of the ${both.length} that both do, ${differing.length} differ`,
    );
    for (const { frame, places, theirs } of differing)
      console.log(`  ${nameFrame(frame)}: ${places[0]} | ${theirs[0]}`);
  }
}

async function time(): Promise<void> {
  const rows = [];
  for (const log of logs) {
    const samples = await samplesOf(log);
    const rounds = Array.from({ length: Number(values.runs) }, () => ({
      ours: timesOf(() => decode(log)),
      theirs: timesOf(() => askFaddr2line(samples, ({ frame }) => [nameFrame(frame)])),
    }));
    const compare = (clock: keyof Times): string => {
      const [ours = 0, theirs = 0] = (["ours", "theirs"] as const).map((side) =>
        medianOf(
          rounds.map((round) => round[side]),
          clock,
        ),
      );
      return `${ours.toFixed(2)} s against ${theirs.toFixed(2)} s: ${(theirs / ours).toFixed(1)}x`;
    };
    rows.push({ log, frames: samples.length, wall: compare("wall"), processor: compare("processor") });
  }
  console.table(rows);
}

await (mode === "agree" ? agree() : time());
