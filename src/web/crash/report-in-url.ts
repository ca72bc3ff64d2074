import lzString from "lz-string";
import { useMemo } from "react";
import { useLocationProperty } from "wouter/use-browser-location";
import { CallerError } from "../../contract/errors.js";
import { client } from "../api.js";
import { urlOf, type ViewScope } from "../navigation.js";
import { excerptOf } from "./excerpt.js";

/** A longer log is cut down to its crashes, so that its link can still be sent to someone. */
const LONGEST_WHOLE_REPORT = 100_000;
/** Firefox opens no URL above a megabyte, and a log compresses to no less than about a quarter. */
const LONGEST_FRAGMENT = 1_000_000;

function fragmentOf(report: string): string {
  const fragment = report.length <= 4 * LONGEST_FRAGMENT && lzString.compressToEncodedURIComponent(report);
  if (fragment && fragment.length <= LONGEST_FRAGMENT) return fragment;
  const problem = "This log is too long for a link, and its crashes read differently once they are cut out of it.";
  throw new CallerError("too-large", problem, "Paste only the part around the crash, or use `faultline triage`.");
}

/** The URL of a report's crash. The report travels in the fragment, which browsers never send to a server. */
export async function crashUrl(report: string, scope: ViewScope, number = 1): Promise<string> {
  const { crashes } = await client.query("parse", { report });
  const excerpt = report.length > LONGEST_WHOLE_REPORT ? await excerptOf(report, crashes, number) : undefined;
  const crash = excerpt?.number ?? number;
  const parameters = { ...scope, crash: crash > 1 ? crash : undefined, ...excerpt?.leftOut };
  return `${urlOf("/crash", parameters)}#${fragmentOf(excerpt?.text ?? report)}`;
}

/** Undoes percent-encoding repeatedly, since mail and chat programs encode links, some of them twice. */
function withoutEscapes(text: string): string {
  const decoded = text.replace(/%([0-7][0-9a-f])/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
  return decoded === text ? text : withoutEscapes(decoded);
}

/** The original link, if the current URL's `#` was percent-encoded on its way here; otherwise undefined. */
export function repairedUrl(): string | undefined {
  const [, before, fragment] = /^(.*?)%(?:25)*23(.{20,})$/.exec(location.search) ?? [];
  return !location.hash && before ? `${location.pathname}${withoutEscapes(before)}#${fragment}` : undefined;
}

function decompress(fragment: string): string {
  try {
    return lzString.decompressFromEncodedURIComponent(withoutEscapes(fragment)) ?? "";
  } catch {
    return "";
  }
}

/** The report in the URL; empty if there is none, or if it is damaged. */
export function useReport(): string {
  const fragment = useLocationProperty(() => location.hash.slice(1));
  return useMemo(() => decompress(fragment), [fragment]);
}
