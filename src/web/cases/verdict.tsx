import type { ReactNode } from "react";
import { PLAIN } from "../../contract/operation.js";
import { renderConcerns } from "../../contract/operations/validation.js";
import type { Concern, Reach, Validation } from "../../contract/validation.js";
import { counted } from "../../contract/wording.js";
import { SymbolLink } from "../navigation.js";
import { Notes } from "../parts/answers.js";
import { Prose } from "../parts/linked.js";
import { OutcomeBadge } from "../parts/outcome-badge.js";

export function Concerns({ concerns }: { concerns: Concern[] }): ReactNode {
  return <Notes notes={renderConcerns(concerns, PLAIN).map((line) => line.trim())} />;
}

export function Caution(): ReactNode {
  return <p className="faint">A patch that stops a crash may still be wrong. Review it before you send it.</p>;
}

const tally = ({ crashes, runs }: { crashes: number; runs: number }): string =>
  `the crash in ${crashes} of ${counted(runs, "run")}`;

export function Verdict({ validation }: { validation: Validation }): ReactNode {
  const { verdict, summary, concerns, baseline, patched, conditions, furtherTests, tests, reach, log, notes } =
    validation;
  return (
    <div className="card verdict">
      <div className="controls">
        <OutcomeBadge outcome={verdict} concerns={concerns.length} />
      </div>
      <p>
        <Prose text={summary} />
      </p>
      <Concerns concerns={concerns} />
      <dl>
        <Fact term="Unpatched">{baseline && tally(baseline)}</Fact>
        <Fact term="Patched">{patched && tally(patched)}</Fact>
        <Fact term="Both with">{conditions?.join("; ")}</Fact>
        <Fact term="Also passed">{furtherTests ? counted(furtherTests, "further test") : null}</Fact>
        <Fact term="The tests">{tests}</Fact>
        {reach && <Reached reach={reach} />}
      </dl>
      <Notes notes={notes} />
      {log && <pre className="console">{log}</pre>}
      {baseline?.log && (
        <details>
          <summary>What an unpatched run printed</summary>
          <pre className="console">{baseline.log}</pre>
        </details>
      )}
      {verdict === "crash-gone" && <Caution />}
    </div>
  );
}

function Fact({ term, tone, children }: { term: string; tone?: string; children: ReactNode }): ReactNode {
  return (
    children && (
      <>
        <dt className={tone}>{term}</dt>
        <dd>{children}</dd>
      </>
    )
  );
}

/** Rows of a `dl`: how much of the crash's path the reproducer still takes with the patch. */
export function Reached({ reach: { summary, reached, notReached, unobserved } }: { reach: Reach }): ReactNode {
  const linked = (names: string[]): ReactNode =>
    names.length > 0 && names.map((name) => <SymbolLink key={name} name={name} />);
  return (
    <>
      <Fact term="Still reached">{linked(reached)}</Fact>
      <Fact term="No longer reached" tone="doubt">
        {linked(notReached)}
      </Fact>
      <Fact term="Not watched">{linked(unobserved)}</Fact>
      <Fact term="The crash's path">{reached.length + notReached.length === 0 && summary}</Fact>
    </>
  );
}
