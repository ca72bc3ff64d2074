import { resolve } from "node:path";
import type { CaseInput } from "../contract/cases.js";
import type { Client } from "../contract/client.js";
import { CallerError } from "../contract/errors.js";
import type { Triage } from "../contract/operations/crash.js";
import type { MachineOptions } from "../contract/operations/validation.js";
import type { Target } from "../contract/validation.js";
import { type CaseRecord, savedMachineOptions } from "../data/cases/saved-case.js";
import { findCommit } from "../data/git/repository.js";
import { withDecodedReport } from "../debug/decode-report.js";
import { reportWithLines } from "../debug/report-with-lines.js";

/** Triages the report, and makes sure that the clone holds the commit that the index answered for. */
export async function triageFor(
  { report, crash, good, laterFixes, debug, repo, rev }: CaseInput<"case-open">,
  { client, repository, signal }: { client: Client; repository: string; signal?: AbortSignal | undefined },
  limit = 10,
): Promise<Triage> {
  // The index may be on another machine that cannot read the debug files, so the report is decoded here and sent with
  // its source lines.
  const decoded =
    debug &&
    (await withDecodedReport(report, { debug, signal, strays: true }, async ({ crashes }, decode, notes) => {
      const chosen = crashes[crash - 1];
      return chosen && { crash: await decode(chosen), notes };
    }));
  const asked = { report: decoded ? reportWithLines(report, decoded.crash) : report, crash, good, laterFixes };
  const triage = await client.query("triage", { ...asked, limit, repo, rev }, { signal });
  if (decoded) Object.assign(triage, { crash: decoded.crash, notes: [...triage.notes, ...decoded.notes] });
  if (await findCommit(repository, triage.commit)) return triage;
  const problem = `${repository} lacks commit ${triage.commit.slice(0, 12)}, which the index of ${triage.repo} answers for.`;
  throw new CallerError("not-found", problem, "Fetch it, or give --repo the right clone.");
}

/** What a case keeps of a target and of the options that came with it. */
export function targetRecord(
  target: Target | undefined,
  options: MachineOptions & { target?: string | undefined },
): Pick<CaseRecord, "target" | "targetName" | "machine"> {
  const machine = savedMachineOptions.parse({ ...options, expose: options.expose?.map((path) => resolve(path)) });
  return { target, targetName: target && options.target, machine };
}
