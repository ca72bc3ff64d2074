import type { ReactNode } from "react";
import { type DefinitionSummary, remarksOn } from "../../contract/operations/symbols.js";
import { FileLink, SymbolLink } from "../navigation.js";

export function DefinitionHeading({ definition }: { definition: DefinitionSummary }): ReactNode {
  const { name, kind, path, startLine } = definition;
  return (
    <header className="card-heading">
      <strong>
        <SymbolLink name={name} file={path} />
      </strong>
      <span className="faint">{[kind, ...remarksOn(definition)].join(", ")}</span>
      <span className="push">
        <FileLink path={path} line={startLine} />
      </span>
    </header>
  );
}
