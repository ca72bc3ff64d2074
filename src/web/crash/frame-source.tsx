import type { ReactNode } from "react";
import type { StackRole } from "../../contract/crash.js";
import type { Triage } from "../../contract/operations/crash.js";
import type { CallSite, DefinitionWithSource } from "../../contract/operations/symbols.js";
import { useAnswer } from "../api.js";
import { DefinitionHeading } from "../parts/definition.js";
import { Source } from "../parts/source.js";
import { Empty, Loaded } from "../parts/states.js";
import type { Selection } from "./selection.js";

const INNERMOST_MARKS: Partial<Record<StackRole, string>> = {
  access: "crashed here",
  allocated: "allocated here",
  freed: "freed here",
};

export function FrameSource({ selection, triage }: { selection: Selection; triage: Triage }): ReactNode {
  const { name, path, place } = selection;
  const { frame } = place ?? {};
  const definitions = useAnswer("def", { name, file: path ?? frame?.file });
  const found = definitions.data?.results ?? [];
  const inFile = found.filter((candidate) => frame?.file?.endsWith(candidate.path));
  const definition = inFile.find((candidate) => holds(candidate, frame?.line)) ?? inFile[0] ?? found[0];
  const calls = useAnswer("callees", { name, file: definition?.path, limit: 0 }, Boolean(definition && place?.inner));

  return (
    <Loaded query={definitions}>
      {() => {
        if (!definition) {
          const reason = triage.missingFrames.find((missing) => missing.function === name)?.reason;
          return <Empty title={`${name} is not defined in this revision`}>{reason}</Empty>;
        }
        const { marks, remark } = marksOf(definition, selection, triage, calls.data?.results ?? []);
        return (
          <>
            <DefinitionHeading definition={definition} />
            {remark && !calls.isLoading && <p className="remark">{remark}</p>}
            <Source
              path={definition.path}
              text={definition.source}
              firstLine={definition.startLine}
              marks={marks}
              markAs="fault"
            />
          </>
        );
      }}
    </Loaded>
  );
}

const holds = ({ startLine, endLine }: DefinitionWithSource, line = 0): boolean => line >= startLine && line <= endLine;

/** The line that the report names; if it names none in this function, the calls that could have led to the next frame. */
function marksOf(
  definition: DefinitionWithSource,
  { place }: Selection,
  { crash, tree }: Triage,
  calls: CallSite[],
): { marks: Map<number, string>; remark?: string } {
  if (!place) return { marks: new Map(), remark: "This function is on none of the stacks." };
  const { stack, frame, inner } = place;
  const innermost = frame === stack.frames[0];
  const { file, line } = !frame.line && innermost && stack.role === "access" && crash.location ? crash.location : frame;
  const sameFile = !file || file.endsWith(definition.path) || definition.path.endsWith(file);

  if (line && sameFile && holds(definition, line)) {
    const words = innermost ? (INNERMOST_MARKS[stack.role] ?? "reported here") : `calls ${inner?.function}`;
    const remark =
      tree.match === "different" ? "The report is of another version, so its line may have moved." : undefined;
    return { marks: new Map([[line, words]]), remark };
  }
  const why = line
    ? `The report's ${file}:${line} is not in this function here`
    : "The report has no line for this frame";
  const sites = calls.filter((call) => call.name === inner?.function && holds(definition, call.line));
  return {
    marks: new Map(sites.map((call) => [call.line, `${call.indirect ? "may call" : "calls"} ${call.name}`])),
    remark: sites.length > 0 ? `${why}, so its calls of ${inner?.function} are marked.` : `${why}, so none is marked.`,
  };
}
