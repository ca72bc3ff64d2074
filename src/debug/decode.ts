import type { Crash, Frame } from "../contract/crash.js";
import { EnvironmentError } from "../contract/errors.js";
import { buildNumberIn, type Dump, isSameAddress, readDump } from "../parse/report/dump.js";
import type { Binary } from "./binary.js";
import { disassemble } from "./binutils.js";
import { markedInstruction } from "./code-line.js";
import { DebugFiles } from "./debug-files.js";
import { type Fault, operandOf } from "./faulted-access.js";
import { findFaultedMember } from "./faulted-member.js";
import { type FindBinaries, KERNEL, nameOf } from "./find-binaries.js";
import { type Located, locateFrames } from "./locate-frames.js";
import { type ReportedBuild, releaseOf, type Sighting } from "./right-build.js";
import type { RunTool } from "./tools.js";
import { withPlaces } from "./with-places.js";

/** No struct is larger, so an address below this is a null pointer plus an offset. */
const SMALL_ADDRESS = 0x10000n;

export interface DecodeOptions {
  /** Disassembles the faulting instruction even if no binary was found, which costs an objdump process. */
  alwaysDisassembles?: boolean;
}

const framesOf = ({ machinery, frames }: Crash["stacks"][number]): Frame[] => [...machinery, ...frames];

/** The frames that have an offset and no line yet. */
function sightingsOf(crash: Crash, { counters }: Dump): Sighting[] {
  const [top] = crash.stacks.flatMap(framesOf);
  // Is the top frame a program counter, not a return address? It is when a signal stopped a program, and when a WARN
  // trapped instead of calling warn_slowpath.
  const isTopRunning =
    crash.source === "program"
      ? crash.kind !== "unknown" && crash.frames[0] === top
      : counters.length === 0 && crash.headline.startsWith("WARNING: CPU") && !crash.text.includes("warn_slowpath");
  const undecoded = crash.stacks.flatMap(framesOf).filter(({ offset, line }) => offset !== undefined && !line);
  return undecoded.map((frame) => {
    const counter = counters.find((each) => isSameAddress(each.frame, frame));
    return { frame, isRunning: counter !== undefined || (isTopRunning && frame === top), code: counter?.code };
  });
}

/** Turns the offsets of crashes into lines. Each binary is read once, however many crashes need it. */
export class Decoder {
  readonly notes = new Set<string>();
  private readonly files: DebugFiles;

  /** Installed debug packages are tried after the files from `find`. `top` is the build's source root, if known. */
  constructor(
    private readonly run: RunTool,
    find: FindBinaries,
    private readonly top?: string,
    unpack?: (path: string) => Promise<string>,
  ) {
    this.files = new DebugFiles(run, find, unpack);
  }

  private ignore({ label }: Binary, objection: string): void {
    this.notes.add(`${label} is not the build that crashed, and was ignored: ${objection}.`);
  }

  /** Finds the binary of a program whose frames have only offsets. Only a build id can confirm the match. */
  async program(name: string, buildId: string | undefined): Promise<Binary | undefined> {
    for await (const binary of this.files.of(name, { buildId, release: null, kind: "program" })) {
      if (!buildId)
        this.notes.add(`The report has no build id, so nothing shows that ${binary.label} is the build that crashed.`);
      if (!buildId || binary.buildId === buildId) return binary;
      this.ignore(binary, "it has another build id");
    }
    return undefined;
  }

  /** Locates one binary's frames, in the first candidate file that is the right build and has line information. */
  private async locate(name: string, reported: ReportedBuild, refused: Binary[]): Promise<Located[]> {
    const { crash, dump, buildId, sightings } = reported;
    const kind = crash.source === "program" ? "program" : name === KERNEL ? "kernel" : "module";
    const [wrong, bare]: [Binary[], Binary[]] = [[], []];
    for await (const binary of this.files.of(name, { buildId, release: crash.release, kind })) {
      // An in-tree module records only the kernel's release, which a rebuilt or updated kernel may share. So the module
      // is rejected if a kernel of its release was.
      const kernel =
        !buildId && binary.modinfo.has("intree") && refused.find((each) => releaseOf(each) === releaseOf(binary));
      const found = kernel
        ? { objection: `it belongs with ${kernel.label}` }
        : await locateFrames(binary, reported, this.top);
      if ("objection" in found) this.ignore(binary, found.objection);
      if (
        "objection" in found ||
        (found.located.length > 0 && found.located.every(({ places }) => places.length === 0))
      ) {
        ("objection" in found ? wrong : bare).push(binary);
        continue;
      }
      const left = sightings.filter(({ frame }) => !found.located.some((each) => each.frame === frame));
      const names = [...new Set(left.map(({ frame }) => frame.function))].join(", ");
      if (names) this.notes.add(`No line for ${names}: ${name} has no one function of that name and size.`);
      const number = buildNumberIn(binary.banner);
      if (!buildId && number && dump.buildNumber && number !== dump.buildNumber)
        this.notes.add(
          `${binary.label} is build ${number} and the report is from ${dump.buildNumber}. Its code agrees, but lines may have moved.`,
        );
      return found.located;
    }
    refused.push(...(kind === "kernel" ? wrong : []));
    const remedy = `Give it with --debug${kind === "kernel" ? ", or install the kernel's debug package" : ""}.`;
    if (bare[0]) this.notes.add(`${bare[0].label} has no line information. Build it with CONFIG_DEBUG_INFO, or -g.`);
    else if (wrong.length === 0) this.notes.add(`No debug information was found for ${name}. ${remedy}`);
    return [];
  }

  private async locateAll(crash: Crash, dump: Dump): Promise<Located[]> {
    const ownerOf = ({ module }: Frame): string => (module ? nameOf(module) : crash.source === "kernel" ? KERNEL : "");
    const sightings = sightingsOf(crash, dump);
    const refused: Binary[] = [];
    const locate = (name: string): Promise<Located[]> => {
      const reported: ReportedBuild = {
        crash,
        dump,
        buildId: dump.buildIds.get(name === KERNEL ? "" : name),
        sightings: sightings.filter(({ frame }) => ownerOf(frame) === name),
        guesses: crash.stacks.flatMap(({ guesses }) => guesses).filter((frame) => ownerOf(frame) === name),
      };
      return this.locate(name, reported, refused);
    };
    const owners = [...new Set(sightings.map(({ frame }) => ownerOf(frame)))].filter(Boolean);
    const ofKernel = owners.includes(KERNEL) ? await locate(KERNEL) : [];
    return [...ofKernel, ...(await Promise.all(owners.filter((name) => name !== KERNEL).map(locate))).flat()];
  }

  private async instructionOf(
    { architecture }: Crash,
    dump: Dump,
    top: Located | undefined,
  ): Promise<string | undefined> {
    const code = dump.counters[0]?.code;
    if (code) return markedInstruction(this.run, dump.is32Bit ? "i386" : architecture, code);
    if (!top?.isRunning) return undefined;
    return (await disassemble(top.binary, top.symbol.section, top.address, top.address + 16n))[0]?.text;
  }

  /**
   * The struct member whose access faulted, for a null dereference. `located` is the access stack from the top, with
   * undefined for a frame that has no binary.
   */
  private async memberOf(
    crash: Crash,
    dump: Dump,
    located: (Located | undefined)[],
    instruction: string | undefined,
  ): Promise<Crash["member"]> {
    const isFault = /null-deref|page-fault|segv|general-protection/.test(crash.kind);
    // After a call through a null pointer, the fault is an instruction fetch and involves no member.
    const isFetch = dump.counters[0] !== undefined && dump.counters[0].frame === undefined;
    if (!isFault || isFetch || dump.address === undefined || dump.address >= SMALL_ADDRESS) return undefined;
    const address = Number(dump.address);
    const own = crash.stacks[0]?.machinery.length ?? 0;
    // A lock function or helper is passed the member's address and adds its own offset, which is subtracted here.
    const inCallee: Fault = { by: "callee", address, argument: address - (operandOf(instruction ?? "")?.added ?? 0) };
    const inOwn: Fault = dump.isChecked
      ? { by: "check", address }
      : own > 0
        ? inCallee
        : { by: "instruction", address };
    const attempts: [depth: number, Fault][] = [[own, inOwn]];
    if (inOwn.by === "instruction" && instruction) attempts.push([1, inCallee]);
    if (inOwn.by === "callee") attempts.push([0, { by: "instruction", address }]);
    try {
      for (const [depth, fault] of attempts) {
        const [frame, caller] = located.slice(depth);
        if (!frame || (fault.by === "instruction" && !frame.isRunning)) continue;
        const member = await findFaultedMember(frame, fault, caller);
        if (member) return member;
      }
    } catch (error) {
      if (!(error instanceof EnvironmentError)) throw error;
      this.notes.add(`The member that faulted is not known. ${error.message}`);
    }
    return undefined;
  }

  /** Adds source lines, the faulting instruction and the faulting member to a crash. `lines` is the whole report. */
  async decode(crash: Crash, lines: string[], { alwaysDisassembles = false }: DecodeOptions = {}): Promise<Crash> {
    const dump = readDump(lines, crash);
    const located = await this.locateAll(crash, dump);
    const ofAccess = crash.stacks
      .slice(0, 1)
      .flatMap(framesOf)
      .map((frame) => located.find((each) => each.frame === frame));
    const instruction =
      located.length > 0 || alwaysDisassembles ? await this.instructionOf(crash, dump, ofAccess[0]) : undefined;
    const member = await this.memberOf(crash, dump, ofAccess, instruction);
    const places = new Map(located.map((each) => [each.frame, each.places]));
    return { ...withPlaces(crash, places), ...(instruction && { instruction }), ...(member && { member }) };
  }
}
