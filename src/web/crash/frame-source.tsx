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
  const { name, path, place } = selection;
  const { file, line } = place?.frame ?? {};
  return (
    <Loaded query={useAnswer("def", { name, file: path ?? file })}>
      {({ results }) => {
        const inFile = results.filter((candidate) => file?.endsWith(candidate.path));
        const definition = inFile.find((candidate) => holds(candidate, line)) ?? inFile[0] ?? results[0];
        if (definition) return <MarkedSource definition={definition} selection={selection} triage={triage} />;
        const reason = triage.missingFrames.find((missing) => missing.function === name)?.reason;
        return <Empty title={`${name} is not defined in this revision`}>{reason}</Empty>;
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
