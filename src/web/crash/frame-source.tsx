import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Triage } from "../../contract/operations/crash.js";
import type { DefinitionWithSource } from "../../contract/operations/symbols.js";
import { useAnswer } from "../api.js";
import { useUrl } from "../navigation.js";
import { DefinitionHeading } from "../parts/definition.js";
import { Prose } from "../parts/linked.js";
import { Source } from "../parts/source.js";
import { Empty, Loaded } from "../parts/states.js";
import type { Selection } from "./selection.js";
import { holds, isPrintedAs, useFaultMarks, useSuspectMarks } from "./use-marks.js";

interface FrameProps {
  selection: Selection;
  triage: Triage;
}

/**
 * Picks a frame's definition. Triage resolves only the top frames; for the rest, any file and line in the report
 * decide.
 */
function choose(definitions: DefinitionWithSource[], { home, place }: Selection): DefinitionWithSource | undefined {
  const { file, line } = place?.frame ?? {};
  const inFile = definitions.filter(({ path }) => (home ? path === home.path : isPrintedAs(path, file)));
  const exact = inFile.find((definition) => holds(definition, home?.line ?? line)) ?? inFile[0];
  return exact ?? (home ? undefined : definitions[0]);
}

export function FrameSource({ selection, triage }: FrameProps): ReactNode {
  const { name, home, place, absence } = selection;
  const file = place?.frame.file;
  const url = useUrl();
  const definitions = useAnswer("def", { name: home?.name ?? name, file: home?.path ?? file }, !absence);
  const nothing = <Empty title={`This revision does not have the report's ${name}`}>{absence}</Empty>;
  if (absence) return nothing;
  return (
    <Loaded query={definitions}>
      {({ results }) => {
        const definition = choose(results, selection);
        if (!definition) return nothing;
        const rivals = results.filter(({ kind, path }) => kind === "function" && path !== definition.path);
        const isNamed = isPrintedAs(definition.path, file) && !rivals.some(({ path }) => isPrintedAs(path, file));
        return (
          <MarkedSource definition={definition} selection={selection} triage={triage}>
            {place && rivals.length > 0 && !isNamed && (
              <p className="remark doubt">
                Several files define {name}, and the report does not say which it ran. This one is the likeliest.{" "}
                <Link href={url("/symbol", { name: definition.name, file: definition.path })}>See them all</Link>
              </p>
            )}
          </MarkedSource>
        );
      }}
    </Loaded>
  );
}

type MarkedProps = FrameProps & { definition: DefinitionWithSource; children: ReactNode };

function MarkedSource({ definition, selection, triage, children }: MarkedProps): ReactNode {
  const fault = useFaultMarks(definition, selection, triage);
  const suspect = useSuspectMarks(definition, triage);
  const remark = [fault.remark, suspect.remark].filter(Boolean).join(" ");
  const first = (selection.isSuspect ? suspect : fault).marks[0] ?? fault.marks[0] ?? suspect.marks[0];
  return (
    <>
      <DefinitionHeading definition={definition} />
      {children}
      {remark && (
        <p className="remark">
          <Prose text={remark} />
        </p>
      )}
      <Source
        path={definition.path}
        text={definition.source}
        firstLine={definition.startLine}
        marks={[...suspect.marks, ...fault.marks]}
        showLine={first?.line}
        fillsPane
      />
    </>
  );
}
