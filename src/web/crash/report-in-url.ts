import lzString from "lz-string";
import { useLocationProperty } from "wouter/use-browser-location";
import { client } from "../api.js";

/** A longer log is cut down to its crashes, so that its link can still be sent to someone. */
const LONGEST_WHOLE_REPORT = 100_000;

/** The report travels in the URL's fragment, which browsers never send to a server or a proxy's log. */
export async function fragmentOf(report: string): Promise<string> {
  const { crashes } = await client.query("parse", { report });
  const kept =
    report.length <= LONGEST_WHOLE_REPORT
      ? report
      : crashes
          .slice(0, 20)
          .map(({ text }) => text)
          .join("\n\n");
  return `#${lzString.compressToEncodedURIComponent(kept)}`;
}

export function useReport(): string {
  const fragment = useLocationProperty(() => location.hash.slice(1));
  return lzString.decompressFromEncodedURIComponent(fragment) ?? "";
}
