import type { ReactNode } from "react";
import { Link } from "wouter";
import { type DefinitionSummary, remarksOn } from "../../contract/operations/symbols.js";
import { FileLink, type Parameters, useUrl } from "../navigation.js";

/** A definition's name, as `struct.member` for a member. */
export const fullNameOf = ({ name, kind, parent }: DefinitionSummary): string =>
  kind === "member" && parent ? `${parent}.${name}` : name;

/** The URL parameters that make the symbol view show this definition and not another with its name. */
export const choiceOf = (definition: DefinitionSummary): Parameters => ({
  name: fullNameOf(definition),
  file: definition.path,
  line: definition.startLine,
});

interface HeadingProps {
  definition: DefinitionSummary;
  /** The target of the name's link. The default is the definition's symbol view. */
  href?: string;
  children?: ReactNode;
}

export function DefinitionHeading({ definition, href, children }: HeadingProps): ReactNode {
  const { name, kind, path, startLine } = definition;
  const url = useUrl();
  return (
    <header className="card-heading">
      <strong>
        <Link href={href ?? url("/symbol", choiceOf(definition))} className="mono">
          {name}
        </Link>
      </strong>
      <span className="faint">{[kind, ...remarksOn(definition)].join(", ")}</span>
      {children}
      <span className="push">
        <FileLink path={path} line={startLine} />
      </span>
    </header>
  );
}
