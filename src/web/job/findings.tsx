import type { ReactNode } from "react";
import { Prose } from "../parts/linked.js";

/**
 * Renders a run's write-up. Only headings, bold, backticks and code blocks are formatted; the rest stays plain text.
 */
export function Findings({ markdown }: { markdown: string }): ReactNode {
  return (
    <div className="card message findings">
      {markdown.split(/\n{2,}/).map((block, index) => (
        <Block key={index} text={block.trimEnd()} />
      ))}
    </div>
  );
}

function Block({ text }: { text: string }): ReactNode {
  // Skip the title, which the job's page already shows.
  if (/^# .*$/.test(text)) return null;
  if (/^#+ .*$/.test(text)) return <h2>{text.replace(/^#+ /, "")}</h2>;
  if (/^( {4}|```)/.test(text)) return <pre className="console">{text.replace(/^( {4}|```.*\n?)/gm, "")}</pre>;
  return (
    <p>
      {text
        .split(/(?<!\S)\*\*(\w[^*\n]*)\*\*/)
        .map((part, index) =>
          index % 2 === 0 ? <Prose key={index} text={part} /> : <strong key={index}>{part}</strong>,
        )}
    </p>
  );
}
