import { readFile } from "node:fs/promises";
import { Hono } from "hono";
import { etag } from "hono/etag";
import { packageFile } from "../data/package-file.js";

const ASSETS = {
  "main.js": "text/javascript; charset=utf-8",
  "main.css": "text/css; charset=utf-8",
  "icon.svg": "image/svg+xml",
};

const VIEWS = ["/", "/crash", "/group", "/search", "/symbol", "/file", "/commit", "/stable"];

/** A Content-Security-Policy under which markup injected by a report could neither run nor load anything. */
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
  "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/** The page holds no data, so it needs no token. Every view's URL gives the same document. */
export function webPage(): Hono {
  const routes = new Hono();
  const send = async (file: string, type: string): Promise<Response> =>
    new Response(await readFile(packageFile(`dist/web/${file}`)), {
      headers: {
        "content-type": type,
        "content-security-policy": POLICY,
        "x-content-type-options": "nosniff",
        "referrer-policy": "same-origin",
        "cache-control": "no-cache",
      },
    });
  for (const [file, type] of Object.entries(ASSETS)) routes.get(`/assets/${file}`, etag(), () => send(file, type));
  for (const view of [...VIEWS, "/jobs", "/jobs/:id", "/cases", "/cases/:id"]) {
    routes.get(view, () => send("index.html", "text/html; charset=utf-8"));
  }
  return routes;
}
