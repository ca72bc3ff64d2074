import { posix } from "node:path";
import type { Crash, Frame, Stack } from "../contract/crash.js";
import { EnvironmentError } from "../contract/errors.js";
import { type Dump, readDump } from "../parse/report/dump.js";
import { firstOwnFrame } from "../parse/report/machinery.js";
import { type Binary, type BinarySymbol, openBinary, readInstructions, type SourcePlace } from "./binary.js";
import { findFaultedMember } from "./faulted-member.js";
import { type FindBinaries, KERNEL, nameOf } from "./find-binaries.js";
import { fitBuild, type Sighting } from "./right-build.js";
import type { RunTool } from "./tools.js";

/** No struct is larger, so an address below this is a null pointer plus an offset. */
const SMALL_ADDRESS = 0x10000n;
const DISASSEMBLERS: Record<string, string> = {
  x86: "objdump -m i386:x86-64",
  arm64: "aarch64-linux-gnu-objdump -m aarch64",
};

interface Bound {
  binary: Binary;
  symbol: BinarySymbol;
  /** Inside the instruction that ran. */
  address: bigint;
}

/** Turns the offsets of crashes into lines. Each binary is read once, however many crashes need it. */
export class Decoder {
  readonly notes = new Set<string>();
  private readonly opened = new Map<string, Promise<Binary[]>>();
  private readonly tops = new Map<Binary, Promise<string[]>>();

  /** `top` is where the source was built, if that is known. */
  constructor(
    private readonly run: RunTool,
    private readonly find: FindBinaries,
    private readonly top?: string,
  ) {}

  binaries(name: string, buildId: string | undefined): Promise<Binary[]> {
    const key = `${name} ${buildId}`;
    const opening =
      this.opened.get(key) ??
      this.find(name, buildId).then((paths) => Promise.all(paths.map((path) => openBinary(path, this.run))));
    this.opened.set(key, opening);
    return opening;
  }

  /** The folders from which its paths may count. */
  private async findTops(binary: Binary): Promise<string[]> {
    if (this.top) return [this.top];
    const [start] = binary.named("start_kernel");
    const file = start && (await binary.places(start.section, [start.address]))[0]?.at(-1)?.file;
    const ofKernel = file && /^(.*)\/init\/main\.c$/.exec(file)?.[1];
    return ofKernel ? [ofKernel] : [posix.dirname(binary.path), ...(await binary.buildFolders()).map(posix.normalize)];
  }

  private async pathOf(binary: Binary, file: string): Promise<string> {
    this.tops.set(binary, this.tops.get(binary) ?? this.findTops(binary));
    const top = (await this.tops.get(binary))?.find((folder) => file.startsWith(`${folder}/`));
    if (top) return file.slice(top.length + 1);
    // A module takes its headers from a kernel's folder, and a build beside the source names that by a relative path.
    return /(?:^|\/)((?:arch\/\w+\/)?include\/(?:linux|asm|asm-generic|net|uapi)\/.*)$/.exec(file)?.[1] ?? file;
  }

  private async bind(name: string, sightings: Sighting[], { code, buildIds }: Dump): Promise<Map<Frame, Bound>> {
    const buildId = buildIds.get(name === KERNEL ? "" : name);
    const candidates = await this.binaries(name, buildId);
    const objections: string[] = [];
    for (const binary of candidates) {
      const { objection, symbols } = await fitBuild(binary, sightings, code, buildId);
      if (objection)
        objections.push(
          `${binary.isModule ? `${name}.ko` : binary.path} is not the build that crashed, and was ignored: ${objection}.`,
        );
      if (objection) continue;
      const unbound = sightings.filter(({ frame }) => !symbols.has(frame)).map(({ frame }) => frame.function);
      if (unbound.length > 0)
        this.notes.add(
          `No line for ${[...new Set(unbound)].join(", ")}: ${name} has no one function of that name and size.`,
        );
      const bound = sightings.flatMap(({ frame, isRunning }): [Frame, Bound][] => {
        const symbol = symbols.get(frame);
        // A return address may already belong to the next line.
        const offset = Math.max(0, (frame.offset ?? 0) - (isRunning ? 0 : 1));
        return symbol ? [[frame, { binary, symbol, address: symbol.address + BigInt(offset) }]] : [];
      });
      return new Map(bound);
    }
    this.notes.add(objections[0] ?? `No debug information was found for ${name}.`);
    return new Map();
  }

  private async placesOf(bound: Map<Frame, Bound>): Promise<Map<Frame, (SourcePlace & { path: string })[]>> {
    const found = new Map<Frame, (SourcePlace & { path: string })[]>();
    const keyOf = ({ binary, symbol }: Bound): string =>
      binary.isModule ? `${binary.path} ${symbol.section}` : binary.path;
    const groups = [...new Set([...bound.values()].map(keyOf))].map((key) =>
      [...bound].filter(([, each]) => keyOf(each) === key),
    );
    const lookups = groups.map(async (group) => {
      const [[, { binary, symbol }]] = group as [[Frame, Bound]];
      const [places] = await Promise.all([
        binary.places(
          symbol.section,
          group.map(([, { address }]) => address),
        ),
        this.pathOf(binary, ""),
      ]);
      if (places.every(({ length }) => length === 0))
        this.notes.add(`${binary.path} has no line information. Build it with CONFIG_DEBUG_INFO, or -g.`);
      for (const [index, [frame]] of group.entries()) {
        const withPaths = (places[index] ?? []).map(async (place) => ({
          ...place,
          path: await this.pathOf(binary, place.file),
        }));
        found.set(frame, await Promise.all(withPaths));
      }
    });
    await Promise.all(lookups);
    return found;
  }

  /** From the report's own bytes, so it needs no binary. */
  private async instructionOf({ architecture }: Crash, { code }: Dump): Promise<string | undefined> {
    const disassembler = DISASSEMBLERS[architecture ?? ""];
    if (!code || !disassembler) return undefined;
    const escaped = [...code.bytes.subarray(code.at, code.at + 15)].map((byte) => `\\${byte.toString(8)}`).join("");
    const script = `file=$(mktemp) && printf "$0" >"$file" && ${disassembler} -D -b binary --insn-width=16 "$file"; rm -f "$file"`;
    return readInstructions((await this.run(["sh", "-c", script, escaped])).output)[0]?.text;
  }

  private async memberOf(crash: Crash, { address }: Dump, bound: Map<Frame, Bound>): Promise<Crash["member"]> {
    const first = bound.get(crash.frames[0] as Frame);
    if (
      address === undefined ||
      address >= SMALL_ADDRESS ||
      !first ||
      !/null-deref|page-fault|segv|general-protection/.test(crash.kind)
    )
      return undefined;
    return findFaultedMember(this.run, { ...first, counter: first.address }, Number(address)).catch(
      (error: unknown) => {
        if (!(error instanceof EnvironmentError)) throw error;
        this.notes.add(`The member that faulted is not known. ${error.message}`);
        return undefined;
      },
    );
  }

  /** `lines` are those of the report that holds the crash. */
  async decode(crash: Crash, lines: string[]): Promise<Crash> {
    const dump = readDump(lines, crash);
    const [access] = crash.stacks;
    const wasRunning = dump.code !== undefined || (access?.machinery.length === 0 && !crash.headline.includes("SAN:"));
    const running = wasRunning ? findRunning(crash, lines) : undefined;
    const sightings = crash.stacks
      .flatMap(({ machinery, frames }) => [...machinery, ...frames])
      .filter(({ offset, line }) => offset !== undefined && !line)
      .map((frame) => ({ frame, isRunning: frame === running }));
    const ownerOf = ({ frame }: Sighting): string =>
      frame.module ? nameOf(frame.module) : crash.source === "kernel" ? KERNEL : "";
    const owners = [...new Set(sightings.map(ownerOf))].filter(Boolean);
    const binding = owners.map((name) =>
      this.bind(
        name,
        sightings.filter((sighting) => ownerOf(sighting) === name),
        dump,
      ),
    );
    const bound = new Map((await Promise.all(binding)).flatMap((each) => [...each]));
    const [places, instruction, member] = await Promise.all([
      this.placesOf(bound),
      this.instructionOf(crash, dump),
      this.memberOf(crash, dump, bound),
    ]);
    return { ...withPlaces(crash, places), ...(instruction && { instruction }), ...(member && { member }) };
  }
}

/** The frame that a kernel's register line names, or else the top one. */
function findRunning({ stacks: [access], firstLine, lastLine, source }: Crash, lines: string[]): Frame | undefined {
  const frames = [...(access?.machinery ?? []), ...(access?.frames ?? [])];
  if (source !== "kernel") return frames[0];
  const [, name, offset] =
    /(?:\b[RE]IP: ?(?:\w{4}:)?(?:\[<\w+>\] *)*|\bpc : )([\w.]+)\+0x(\w+)/.exec(
      lines.slice(firstLine - 1, lastLine).join("\n"),
    ) ?? [];
  return name
    ? frames.find((frame) => (frame.symbol ?? frame.function) === name && frame.offset === Number(`0x${offset}`))
    : frames[0];
}

function withPlaces(crash: Crash, places: Map<Frame, (SourcePlace & { path: string })[]>): Crash {
  function expand(frame: Frame): Frame[] {
    const found = places.get(frame) ?? [];
    const own = found.at(-1);
    if (!own) return [frame.file ? { ...frame, path: frame.path ?? frame.file } : frame];
    const inlined = found
      .slice(0, -1)
      .map((place) => ({ ...place, ...(frame.module && { module: frame.module }), inlined: true }));
    return [...inlined, { ...frame, file: own.file, path: own.path, line: own.line }];
  }
  const stacks = crash.stacks.map((stack): Stack => {
    const frames = stack.frames.flatMap(expand);
    const first = frames.length > stack.frames.length ? firstOwnFrame(frames, false) : 0;
    return {
      ...stack,
      machinery: [...stack.machinery.flatMap(expand), ...frames.slice(0, first)],
      frames: frames.slice(first),
    };
  });
  const frames = stacks.find(({ role }) => role === "access")?.frames ?? [];
  const name = frames[0]?.function ?? null;
  const title = crash.title.replace(` in ${crash.function}`, () => ` in ${name}`);
  return { ...crash, title, stacks, frames, function: name };
}
