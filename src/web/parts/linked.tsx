import type { ReactNode } from "react";
import { Link } from "wouter";
import type { QueryOutput } from "../../contract/queries.js";
import { FileLink, useUrl } from "../navigation.js";

/** Matches a possible commit hash, or `path:line`. */
const REFERENCE = /((?<![\w/.<-])[0-9a-f]{7,64}(?![\w/>-])|(?<![\w/.-])\w[\w./-]{0,200}\.(?:[chS]|rs):\d+)/;

/**
 * Tells a commit hash from an address, which has 8 or 16 digits. A hash has the kernel's usual 12 digits or its full
 * length, or the surrounding words mark it as a commit.
 */
function isHash(digits: string, before = "", after = ""): boolean {
  return [12, 40, 64].includes(digits.length) || /\b(fixes:|commit)\s+$/i.test(before) || /^\s+\(["“]/.test(after);
}

interface LinkedProps {
  text: string;
  /**
   * The commits that the message's hashes resolve to. A hash from another tree may resolve to a backport, or to null.
   */
  mentions?: QueryOutput<"links">["mentions"] | undefined;
}

/** Renders plain text, with commit hashes and `path:line` as links. */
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

/** Like `Linked`, for text by Faultline or a model, in which backticks mark code. */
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
