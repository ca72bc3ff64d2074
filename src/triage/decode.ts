import { asDecoded, type DecodedCrash } from "../contract/crash.js";
import { withDecodedReport } from "../debug/decode-report.js";
import type { Handler } from "../evidence/context.js";

/** Decoding is capped, since each crash starts a few processes. */
const MOST_DECODED = 20;

export const decode: Handler<"decode"> = ({ report, debug = [] }, { signal }) =>
  withDecodedReport(report, { debug, signal }, async ({ crashes, notes }, decodeCrash, ofDecoding) => {
    const decoded: DecodedCrash[] = [];
    for (const crash of crashes)
      decoded.push(
        asDecoded(decoded.length < MOST_DECODED ? await decodeCrash(crash, { alwaysDisassembles: true }) : crash),
      );
    const cut = crashes.length > MOST_DECODED ? [`Only the first ${MOST_DECODED} crashes were decoded.`] : [];
    return { crashes: decoded, notes: [...notes, ...ofDecoding, ...cut] };
  });
