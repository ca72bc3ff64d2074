import { type ReactNode, useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import { hasToken, type Revision, rememberToken } from "../api.js";
import { useParameters, useUrl } from "../navigation.js";
import { SearchBox } from "../search/search-box.js";
import { ScopePicker } from "./scope-picker.js";

/** Each section's paths: first the one that its link opens, then those of its other views. */
const SECTIONS = {
  Crash: ["/", "/crash"],
  Group: ["/group"],
  Search: ["/search", "/symbol", "/file", "/commit"],
  Stable: ["/stable"],
  Cases: ["/cases"],
  Jobs: ["/jobs"],
} as const;

/** Whether a path is for cases or jobs, which have their own repository and revision. */
export const hasOwnScope = (path: string): boolean => /^\/(cases|jobs)/.test(path);

export function Header({ revisions }: { revisions: Revision[] }): ReactNode {
  const [path] = useLocation();
  const url = useUrl();
  const isFixed = useParameters().case !== undefined || hasOwnScope(path);
  // These links unpin the commit, so that triage can choose the revision that matches the next report.
  const anew = (to: string): string => url(to, { commit: undefined });
  return (
    <header className="top">
      <Link href={anew("/")} className="brand">
        <img src="/assets/icon.svg" alt="" width="22" height="22" />
        Faultline
      </Link>
      <nav>
        {Object.entries(SECTIONS).map(([name, paths]) => (
          <Link key={name} href={anew(paths[0])} aria-current={paths.some((own) => own === `/${path.split("/")[1]}`)}>
            {name}
          </Link>
        ))}
      </nav>
      <SearchBox />
      {revisions.length > 0 && !isFixed && <ScopePicker revisions={revisions} />}
      <ThemePicker />
      {hasToken() && (
        <button type="button" onClick={() => rememberToken(undefined)}>
          Forget token
        </button>
      )}
    </header>
  );
}

function ThemePicker(): ReactNode {
  const [theme, setTheme] = useState(localStorage.getItem("faultline-theme") ?? "auto");
  useEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem("faultline-theme", theme);
  }, [theme]);
  return (
    <select aria-label="Theme" value={theme} onChange={({ target }) => setTheme(target.value)}>
      <option value="auto">Auto theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
