import type { ReactNode } from "react";
import type { Triage } from "../../contract/operations/crash.js";
import type { DefinitionWithSource } from "../../contract/operations/symbols.js";
import { useAnswer } from "../api.js";
import { DefinitionHeading } from "../parts/definition.js";
import { Linked } from "../parts/linked.js";
import { Source } from "../parts/source.js";
import { Empty, Loaded } from "../parts/states.js";
import type { Selection } from "./selection.js";
import { holds, useFaultMarks, useSuspectMarks } from "./use-marks.js";

interface FrameProps {
  selection: Selection;
  triage: Triage;
}

export function FrameSource({ selection, triage }: FrameProps): ReactNode {
  const { name, path, place, absence } = selection;
  const { file, line } = place?.frame ?? {};
  const definitions = useAnswer("def", { name, file: path ?? file }, !absence);
  const nothing = <Empty title={`This revision does not have the report's ${name}`}>{absence}</Empty>;
  if (absence) return nothing;
  return (
    <Loaded query={definitions}>
      {({ results }) => {
        const inFile = results.filter((candidate) => file?.endsWith(candidate.path));
        const definition = inFile.find((candidate) => holds(candidate, line)) ?? inFile[0] ?? results[0];
        return definition ? <MarkedSource definition={definition} selection={selection} triage={triage} /> : nothing;
      }}
    </Loaded>
  );
}

function MarkedSource({ definition, selection, triage }: FrameProps & { definition: DefinitionWithSource }): ReactNode {
  const fault = useFaultMarks(definition, selection, triage);
  const suspect = useSuspectMarks(definition, triage);
  const remark = [fault.remark, suspect.remark].filter(Boolean).join(" ");
  const first = (selection.isSuspect ? suspect : fault).marks[0] ?? fault.marks[0] ?? suspect.marks[0];
  return (
    <>
      <DefinitionHeading definition={definition} />
      {remark && (
        <p className="remark">
          <Linked text={remark} />
        </p>
      )}
      <Source
        path={definition.path}
        text={definition.source}
        firstLine={definition.startLine}
        marks={[...suspect.marks, ...fault.marks]}
        showLine={first?.line}
      />
    </>
  );
}
