import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { nameOf, type Revision } from "../api.js";
import { type Parameters, useChangedUrl, useParameters, useScope } from "../navigation.js";

/** The name under which the view's revision is listed: the chosen one, unless it has moved from the pinned commit. */
function listedName(revisions: Revision[], rev: string, pinned: string | undefined): string {
  const wanted = pinned ?? rev;
  const shown = wanted && revisions.find(({ names, commit }) => names.includes(wanted) || commit.startsWith(wanted));
  if (!shown) return wanted;
  return shown.names.includes(rev) ? rev : nameOf(shown);
}

export function ScopePicker({ revisions }: { revisions: Revision[] }): ReactNode {
  const { repo, rev = "", commit } = useScope();
  const { line, sha } = useParameters();
  const [path, navigate] = useLocation();
  const changed = useChangedUrl();
  const repos = [...new Set([...revisions.map((revision) => revision.repo), repo])];
  const own = revisions.filter((revision) => revision.repo === repo);
  const chosen = listedName(own, rev, commit);

  // Line numbers differ between revisions, so the file view is given `from` to find the matching line.
  function switchTo(scope: Parameters): void {
    const isFile = path === "/file";
    const kept = isFile && line && commit && !sha && !scope.repo ? { line, from: commit } : {};
    const dropped = { commit: undefined, line: undefined, from: undefined, ...(isFile && { sha: undefined }) };
    navigate(changed({ ...scope, ...dropped, ...kept }));
  }

  return (
    <div className="scope">
      <select
        aria-label="Repository"
        value={repo}
        onChange={({ target }) => switchTo({ repo: target.value, rev: undefined })}
      >
        {repos.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <select aria-label="Revision" value={chosen} onChange={({ target }) => switchTo({ rev: target.value })}>
        <option value="">default revision</option>
        {[...new Set([...own.map(nameOf), chosen])].filter(Boolean).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </div>
  );
}
