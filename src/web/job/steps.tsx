import type { ReactNode } from "react";
import { describeEvent, type RunEvent } from "../../contract/run-events.js";
import { Prose } from "../parts/linked.js";
import { OutcomeBadge } from "../parts/outcome-badge.js";

const MEMORY_REASONS = { budget: "to fit its budget", closed: "as the model closed items", filter: "for the patch" };

export function Steps({ events }: { events: RunEvent[] }): ReactNode {
  return (
    <section className="steps" aria-label="Steps">
      {events.map((event, index) => (
        <Step key={index} event={event} />
      ))}
    </section>
  );
}

function Step({ event }: { event: RunEvent }): ReactNode {
  switch (event.type) {
    case "started":
      return null;
    case "phase":
      return <h2>{describeEvent(event)}</h2>;
    case "step":
      return (
        event.thought.trim() && (
          <p>
            <strong>Step {event.step}.</strong> <Prose text={event.thought} />
          </p>
        )
      );
    case "action":
      return (
        <details className={event.failed ? "action failed" : "action"} open={event.failed}>
          <summary className="mono">{event.label}</summary>
          <pre>{event.result}</pre>
        </details>
      );
    case "memory":
      return (
        <details className="memory" open={event.reason === "filter"}>
          <summary>
            Memory: kept {event.kept.length} and dropped {event.dropped.length}, {MEMORY_REASONS[event.reason]}
          </summary>
          <MemoryItems fate="kept" items={event.kept} />
          <MemoryItems fate="dropped" items={event.dropped} />
        </details>
      );
    case "hypothesis":
      return (
        <p className="hypothesis">
          <strong>Hypothesis.</strong> <Prose text={event.text} />
        </p>
      );
    case "candidate":
      return (
        <p>
          <strong>Candidate {event.candidate}.</strong> {event.subject}
        </p>
      );
    case "verdict":
      return (
        <p>
          Candidate {event.candidate}: <OutcomeBadge outcome={event.verdict} concerns={event.concerns.length} />{" "}
          <span className="faint">
            <Prose text={event.summary} />
          </span>
        </p>
      );
    case "review":
      return (
        <p>
          <strong>
            Candidate {event.candidate}: {event.judgement.replace("-", " ")}.
          </strong>{" "}
          <Prose text={event.reasoning} />
        </p>
      );
    default: {
      const line = describeEvent(event);
      return (
        line && (
          <p>
            <Prose text={line.trim()} />
          </p>
        )
      );
    }
  }
}

type MemoryItem = Extract<RunEvent, { type: "memory" }>["kept"][number];

function MemoryItems({ fate, items }: { fate: "kept" | "dropped"; items: MemoryItem[] }): ReactNode {
  return items.map(({ id, label, tokens }) => (
    <div key={id} className={`memory-item ${fate}`}>
      <span className={fate === "kept" ? "badge good" : "badge"}>{fate}</span>
      <span className="mono">{label}</span>
      <span className="push faint small">{tokens.toLocaleString()} tokens</span>
    </div>
  ));
}
