import { type ReactNode, useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import { hasToken, nameOf, type Revision, rememberToken } from "../api.js";
import { useChangedUrl, useParameters, useScope, useUrl } from "../navigation.js";
import { guessedUrl, searchUrl } from "../views/search-kinds.js";

export function Header({ revisions }: { revisions: Revision[] }): ReactNode {
  const [path] = useLocation();
  const url = useUrl();
  return (
    <header className="top">
      <Link href={url("/")} className="brand">
        <img src="/assets/icon.svg" alt="" width="22" height="22" />
        Faultline
      </Link>
      <nav>
        <Link href={url("/")} aria-current={path === "/" || path === "/crash"}>
          Crash
        </Link>
        <Link href={url("/search")} aria-current={["/search", "/symbol", "/file", "/commit"].includes(path)}>
          Search
        </Link>
        <Link href={url("/stable")} aria-current={path === "/stable"}>
          Stable
        </Link>
        <Link href={url("/jobs")} aria-current={path.startsWith("/jobs")}>
          Jobs
        </Link>
      </nav>
      <SearchBox />
      {revisions.length > 0 && <ScopePicker revisions={revisions} />}
      <ThemePicker />
      {hasToken() && (
        <button type="button" onClick={() => rememberToken(undefined)}>
          Forget token
        </button>
      )}
    </header>
  );
}

function SearchBox(): ReactNode {
  const [path, navigate] = useLocation();
  const parameters = useParameters();
  const scope = useScope();
  const shown = (path === "/symbol" ? parameters.name : parameters.q) ?? "";

  function submit(form: FormData): void {
    const text = String(form.get("q"));
    if (path === "/search" && parameters.in) navigate(searchUrl(parameters.in, text, { ...parameters, ...scope }));
    else navigate(guessedUrl(text, { ...scope }));
    (document.activeElement as HTMLElement).blur();
  }
  return (
    <search>
      <form action={submit}>
        <input
          key={shown}
          id="search"
          name="q"
          type="search"
          defaultValue={shown}
          placeholder="Search symbols, code and commits, or go to a hash or path:line"
          aria-label="Search"
          autoComplete="off"
          spellCheck={false}
          required
        />
        <kbd>/</kbd>
      </form>
    </search>
  );
}

function ScopePicker({ revisions }: { revisions: Revision[] }): ReactNode {
  const { repo, rev = "" } = useScope();
  const [, navigate] = useLocation();
  const changed = useChangedUrl();
  const repos = [...new Set([...revisions.map((revision) => revision.repo), repo])];
  const own = revisions.filter((revision) => revision.repo === repo);
  const current = rev && own.find(({ names, commit }) => names.includes(rev) || commit.startsWith(rev));
  const chosen = current ? nameOf(current) : rev;

  return (
    <div className="scope">
      <select
        aria-label="Repository"
        value={repo}
        onChange={({ target }) => navigate(changed({ repo: target.value, rev: undefined }))}
      >
        {repos.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <select aria-label="Revision" value={chosen} onChange={({ target }) => navigate(changed({ rev: target.value }))}>
        <option value="">default revision</option>
        {[...new Set([...own.map(nameOf), chosen])].filter(Boolean).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </div>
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
