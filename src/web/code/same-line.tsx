import type { ReactNode } from "react";
import { Link, Redirect } from "wouter";
import type { DefinitionWithSource } from "../../contract/operations/symbols.js";
import { useAnswer } from "../api.js";
import { FileLink, useChangedUrl } from "../navigation.js";
import { AsOf } from "../parts/answers.js";
import { Loaded, Loading } from "../parts/states.js";

/** The line of `after` with the same text as `line`, at the nearest offset; or else the first line of `after`. */
function counterpartOf(line: number, before: DefinitionWithSource, after: DefinitionWithSource): number {
  const offset = line - before.startLine;
  const text = before.source.split("\n")[offset]?.trim();
  const alike = after.source.split("\n").flatMap((other, index) => (other.trim() === text ? index : []));
  const [nearest = 0] = alike.sort((one, other) => Math.abs(one - offset) - Math.abs(other - offset));
  return after.startLine + nearest;
}

/** Redirects from a line in the revision `from` to the matching line of the same definition in the viewed revision. */
export function SameLine({ path, line, from }: { path: string; line: number; from: string }): ReactNode {
  const changed = useChangedUrl();
  const holders = useAnswer("at", { location: `${path}:${line}`, rev: from });
  const before = holders.data?.results[0];
  const wanted = { name: before?.name ?? "", kind: before?.kind, file: path };
  const definitions = useAnswer("def", wanted, before !== undefined);
  if (holders.isPending) return <Loading />;
  if (!before) return <Redirect to={changed({ from: undefined })} replace />;

  return (
    <Loaded query={definitions}>
      {({ results, repo, commit }) => {
        const own = results.filter((definition) => definition.path === path);
        const after = own.find(({ condition }) => condition === before.condition) ?? own[0];
        if (after)
          return <Redirect to={changed({ from: undefined, line: counterpartOf(line, before, after) })} replace />;
        return (
          <div className="empty">
            <h2>
              {path} has no {before.name} in this revision
            </h2>
            <p>
              <AsOf repo={repo} commit={commit} />
            </p>
            {results.map((other, index) => (
              <p key={index}>
                One is at <FileLink path={other.path} line={other.startLine} />.
              </p>
            ))}
            <Link href={changed({ from: undefined, line: undefined })}>Show the file</Link>
          </div>
        );
      }}
    </Loaded>
  );
}
