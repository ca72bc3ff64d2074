import type { ReactNode } from "react";
import { Link } from "wouter";
import type { QueryOutput } from "../../contract/queries.js";
import { FileLink, useUrl } from "../navigation.js";

/** What may be a hash, or else `path:line`. */
const REFERENCE = /((?<![\w/.<-])[0-9a-f]{7,64}(?![\w/>-])|(?<![\w/.-])\w[\w./-]{0,200}\.(?:[chS]|rs):\d+)/;

/** A hash has the kernel's 12 digits or all of them, or the words around it say so. An address has 8 or 16. */
function isHash(digits: string, before = "", after = ""): boolean {
  return [12, 40, 64].includes(digits.length) || /\b(fixes:|commit)\s+$/i.test(before) || /^\s+\(["“]/.test(after);
}

interface LinkedProps {
  text: string;
  /** What the hashes of a commit message stand for. One from another tree may have a copy here, or nothing. */
  mentions?: QueryOutput<"links">["mentions"] | undefined;
}

/** Plain text in which commits and lines lead to their views. */
export function Linked({ text, mentions = [] }: LinkedProps): ReactNode {
  const url = useUrl();
  return text.split(REFERENCE).map((part, index, parts) => {
    if (index % 2 === 0) return part;
    const [path = "", line] = part.split(":");
    if (line) return <FileLink key={index} path={path} line={Number(line)} />;
    const mention = mentions.find(({ hash }) => hash.startsWith(part) || part.startsWith(hash));
    if (!mention && !isHash(part, parts[index - 1]?.slice(-20), parts[index + 1])) return part;
    return mention?.sha === null ? (
      <abbr key={index} title="The index has no such commit">
        {part}
      </abbr>
    ) : (
      <Link key={index} href={url("/commit", { sha: mention?.sha ?? part })} className="mono">
        {part}
      </Link>
    );
  });
}

/** The same for what Faultline or a model wrote, where backticks mark code. */
export function Prose({ text }: { text: string }): ReactNode {
  return text.split(/`([^`\n]+)`/).map((part, index) =>
    index % 2 === 0 ? (
      <Linked key={index} text={part} />
    ) : (
      <code key={index}>
        <Linked text={part} />
      </code>
    ),
  );
}
