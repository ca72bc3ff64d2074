import type { ReactNode } from "react";
import { Link } from "wouter";
import { FileLink, useUrl } from "../navigation.js";

/** A hash as git abbreviates it for the kernel, or in full; or `path:line`. Addresses have 16 digits, and stay text. */
const REFERENCE =
  /((?<![\w/.<-])(?:[0-9a-f]{12}|[0-9a-f]{40})(?![\w/>-])|(?<![\w/.-])\w[\w./-]{0,200}\.(?:[chS]|rs):\d+)/;

/** Plain text in which commits and lines lead to their views. */
export function Linked({ text }: { text: string }): ReactNode {
  const url = useUrl();
  return text.split(REFERENCE).map((part, index) => {
    if (index % 2 === 0) return part;
    const [path = "", line] = part.split(":");
    if (line) return <FileLink key={index} path={path} line={Number(line)} />;
    return (
      <Link key={index} href={url("/commit", { sha: part })} className="mono">
        {part}
      </Link>
    );
  });
}
