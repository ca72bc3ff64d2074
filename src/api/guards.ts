import { createHash, timingSafeEqual } from "node:crypto";
import { BlockList, isIP } from "node:net";
import { hostname } from "node:os";
import type { MiddlewareHandler } from "hono";
import { CallerError } from "../contract/errors.js";
import { BODY_LIMIT_BYTES } from "../contract/limits.js";

export interface Access {
  /** The address that the server listens on. */
  host: string;
  /** Other names under which it is reached, such as a proxy's. */
  allowedHosts: string[];
  token: string | undefined;
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

export function isLoopback(host: string): boolean {
  const version = isIP(host);
  return version ? LOOPBACK.check(host, version === 6 ? "ipv6" : "ipv4") : host === "localhost";
}

/**
 * Rejects DNS rebinding, which shows in Host, and cross-origin requests, which show in Origin: a web page could reach a
 * private server by either. A bare IP address cannot be rebound, so it need not be in `allowedHosts`.
 */
export function checkHostAndOrigin({ host, allowedHosts }: Access): MiddlewareHandler {
  const open = !isLoopback(host);
  const listed = new Set(allowedHosts.map((name) => name.toLowerCase()));
  const own = new Set(["localhost", "127.0.0.1", host.toLowerCase(), ...(open ? [hostname().toLowerCase()] : [])]);
  const nameOf = (authority: string): string => authority.replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1");

  return ({ req }, next) => {
    const authority = (req.header("host") ?? new URL(req.url).host).toLowerCase();
    const name = nameOf(authority);
    if (!(own.has(name) || listed.has(name) || (open ? isIP(name) : isLoopback(name)))) {
      const remedy = "If that name is meant to reach it, start it with --allow-host NAME.";
      throw new CallerError("forbidden", `This server does not answer to the name "${name}".`, remedy);
    }
    const origin = req.header("origin")?.replace(/^https?:\/\//, "");
    if (origin !== undefined && origin !== authority && !listed.has(nameOf(origin))) throw foreignPage();
    return next();
  };
}

/**
 * Rejects cross-site requests by Sec-Fetch-Site, which browsers send even for an image or a link that has no Origin.
 */
export const refuseOtherSites: MiddlewareHandler = ({ req }, next) => {
  if (req.header("sec-fetch-site")?.endsWith("-site")) throw foreignPage();
  return next();
};

function foreignPage(): CallerError {
  return new CallerError("forbidden", "The request came from another site's page.", "Use this server's own page.");
}

export function requireToken(token: string): MiddlewareHandler {
  // Digests have equal lengths, so the comparison's time tells nothing about the token.
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  const expected = digest(token);
  return ({ req }, next) => {
    const given = /^Bearer +(.+)$/i.exec(req.header("authorization") ?? "")?.[1];
    if (given !== undefined && timingSafeEqual(digest(given), expected)) return next();
    throw new CallerError(
      "unauthorized",
      given === undefined ? "This server needs a token." : "The token is wrong.",
      "Send the server's token as `Authorization: Bearer TOKEN`; the command line reads it from FAULTLINE_TOKEN.",
    );
  };
}

/** Reads the body before any route does, so that neither a large nor a stalled one can hold the server's memory. */
export function limitBody(deadlineSeconds: number): MiddlewareHandler {
  return async (context, next) => {
    const { req } = context;
    if (Number(req.header("content-length")) > BODY_LIMIT_BYTES) throw tooLarge();
    const reader = req.raw.body?.getReader();
    if (!reader) return next();

    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        // Closing the connection after the response also ends the pending read.
        context.header("connection", "close");
        const problem = `The request's body had not arrived after ${deadlineSeconds} s.`;
        reject(new CallerError("deadline", problem, "Send it again, or start the server with a longer --deadline."));
      }, deadlineSeconds * 1000);
    });
    const body = await Promise.race([readAll(reader), late]).finally(() => clearTimeout(timer));
    req.raw = new Request(req.raw, { body });
    return next();
  };
}

async function readAll(reader: ReadableStreamDefaultReader<Uint8Array>): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  let bytes = 0;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    bytes += part.value.length;
    if (bytes > BODY_LIMIT_BYTES) throw tooLarge();
    parts.push(part.value);
  }
  return Buffer.concat(parts);
}

function tooLarge(): CallerError {
  const problem = `The request's body is larger than ${BODY_LIMIT_BYTES / 2 ** 20} MiB.`;
  return new CallerError("too-large", problem, "Send only the part that matters.");
}
