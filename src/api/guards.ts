import { createHash, timingSafeEqual } from "node:crypto";
import { BlockList, isIP } from "node:net";
import { hostname } from "node:os";
import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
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
 * A web page can reach a private server by pointing its own domain at that address, which shows in Host, or by a
 * request across origins, which shows in Origin. A bare address is nobody's domain, so it needs no listing.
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

/** An image or a link sends no Origin, but browsers say in this header where it came from. */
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

export const limitBody: MiddlewareHandler = bodyLimit({
  maxSize: BODY_LIMIT_BYTES,
  onError() {
    const problem = `The request's body is larger than ${BODY_LIMIT_BYTES / 2 ** 20} MiB.`;
    throw new CallerError("too-large", problem, "Send only the part that matters.");
  },
});
