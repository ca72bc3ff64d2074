import type { ReactNode } from "react";
import type { DefinitionSummary } from "../../contract/operations/symbols.js";
import { FileLink, SymbolLink } from "../navigation.js";

export function DefinitionHeading({ definition }: { definition: DefinitionSummary }): ReactNode {
  const { name, kind, path, startLine, linkage, parent, condition, madeBy } = definition;
  const remarks = [
    linkage,
    kind,
    parent && `in ${parent}`,
    madeBy && `made by ${madeBy}`,
    condition && `if ${condition}`,
  ];
  return (
    <header className="card-heading">
      <strong>
        <SymbolLink name={name} file={path} />
      </strong>
      <span className="faint">{remarks.filter(Boolean).join(" ")}</span>
      <span className="push">
        <FileLink path={path} line={startLine} />
      </span>
    </header>
  );
}
