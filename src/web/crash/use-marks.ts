import type { Frame, StackRole } from "../../contract/crash.js";
import type { Triage } from "../../contract/operations/crash.js";
import type { DefinitionWithSource } from "../../contract/operations/symbols.js";
import { useAnswer } from "../api.js";
import type { Mark } from "../parts/source.js";
import type { Selection } from "./selection.js";

const INNERMOST_MARKS: Partial<Record<StackRole, string>> = {
  access: "crashed here",
  allocated: "allocated here",
  freed: "freed here",
};
/** The longest call chain sought between two adjacent frames, since the compiler may have inlined the calls between. */
const INLINED_DEPTH = 3;
/** A suspect commit with a lower score does not get its lines marked. */
const LEAST_SUSPICION = 0.1;

export interface Marked {
  marks: Mark[];
  remark?: string | undefined;
}

export const holds = ({ startLine, endLine }: DefinitionWithSource, line = 0): boolean =>
  line >= startLine && line <= endLine;

/** Whether a path printed in a report may mean `path`. It may have a build directory in front, or be only a suffix. */
export function isPrintedAs(path: string, printed: string | undefined): boolean {
  const [own, other] = [`/${path}`, `/${printed?.replace(/^(\.+\/)+/, "")}`];
  return printed !== undefined && (other.endsWith(own) || own.endsWith(other));
}

/**
 * Marks the line that the report names. If that is not in this function, marks the calls that could lead to the next
 * frame.
 */
export function useFaultMarks(definition: DefinitionWithSource, { place }: Selection, { crash, tree }: Triage): Marked {
  const innermost = place !== undefined && place.frame === place.stack.frames[0];
  const failedCheck = innermost && place.stack.role === "access" && !place.frame.line ? crash.location : undefined;
  const { file, line }: Partial<Frame> = failedCheck ?? place?.frame ?? {};
  const sameFile = !file || isPrintedAs(definition.path, file);
  const isExact = line !== undefined && sameFile && holds(definition, line);
  const inner = place?.inner?.function ?? "";
  const calls = useCallsLeadingTo(definition, isExact ? "" : inner);

  if (!place) return { marks: [], remark: "This function is on none of the stacks." };
  if (isExact) {
    const label = innermost ? (INNERMOST_MARKS[place.stack.role] ?? "reported here") : `calls ${inner}`;
    const moved = "The report is of another version, so its line may have moved.";
    return { marks: [{ line, label, tone: "fault" }], remark: tree.match === "different" ? moved : undefined };
  }
  if (!calls) return { marks: [] };
  const why = line
    ? `The report's ${file}:${line} is not in this function here`
    : "The report has no line for this frame";
  if (calls.length > 0) return { marks: calls, remark: `${why}, so the calls that lead to ${inner} are marked.` };
  const { offset, size } = place.frame;
  const where =
    offset !== undefined && size ? ` It is ${Math.round((100 * offset) / size)}% into the compiled function.` : "";
  const hint =
    !line && crash.source === "kernel" ? " Install the kernel's debug package beside the server to get lines." : "";
  return { marks: [], remark: `${why}.${where}${hint}` };
}

/** Marks for the calls in a definition that may lead to `to`; undefined while loading. */
function useCallsLeadingTo(definition: DefinitionWithSource, to: string): Mark[] | undefined {
  const { name, path, startLine } = definition;
  const callees = useAnswer("callees", { name, file: path, line: startLine, limit: 0 }, to !== "");
  const own = (callees.data?.results ?? []).filter((call) => call.name === to && holds(definition, call.line));
  const isFurther = callees.isSuccess && own.length === 0 && to !== "";
  const chains = useAnswer("call-paths", { from: name, to, depth: INLINED_DEPTH, limit: 20 }, isFurther);
  if (callees.isLoading || chains.isLoading) return undefined;
  const firstSteps = (isFurther ? (chains.data?.results ?? []) : []).flatMap(({ steps }) => steps[0] ?? []);
  return [
    ...own.map(({ line, indirect }) => ({ line, label: `${indirect ? "may call" : "calls"} ${to}` })),
    ...firstSteps
      .filter((step) => step.path === path && holds(definition, step.line))
      .map(({ line }) => ({ line, label: `may lead to ${to}` })),
  ].map((mark) => ({ ...mark, tone: "fault" }));
}

/** Marks the lines that a suspect commit last changed, unless it wrote the whole function. */
export function useSuspectMarks({ path, startLine, endLine }: DefinitionWithSource, { commits }: Triage): Marked {
  const suspects = commits.filter(({ score }) => score >= LEAST_SUSPICION);
  const location = `${path}:${startLine}-${endLine}`;
  const lines = useAnswer("blame", { location, limit: 0 }, suspects.length > 0).data?.results ?? [];
  const changing = suspects.filter(({ sha }) => new Set(lines.map((line) => line.sha === sha)).size === 2);
  const marks = lines.flatMap(({ line, sha }, at): Mark[] => {
    if (!sha || !changing.some((suspect) => suspect.sha === sha)) return [];
    return [{ line, tone: "suspect", label: lines[at - 1]?.sha === sha ? undefined : `suspect ${sha.slice(0, 12)}` }];
  });
  const hashes = changing.map(({ sha }) => sha.slice(0, 12)).join(", ");
  return { marks, remark: hashes && `The amber lines, from line ${marks[0]?.line}, were last changed by ${hashes}.` };
}
