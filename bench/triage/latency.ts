import { parseArgs } from "node:util";
import { createEvidence } from "../../src/api/evidence.js";
import { createClient } from "../../src/contract/client.js";
import { resolveHome } from "../../src/data/home.js";
import { parseReport } from "../../src/parse/report/parse-report.js";
import { evenSample, INDEX_OPTIONS, percentile, timed } from "../measure.js";
import { startServer } from "../start-server.js";
import { openCase, readCases } from "./cases.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { ...INDEX_OPTIONS, cases: { type: "string", default: "100" } },
});
const home = resolveHome(values.home);
const evidence = createEvidence({ home });
const requests = [];
for (const item of evenSample(
  readCases("given").filter(({ repo }) => positionals.includes(repo)),
  Number(values.cases),
)) {
  const { report } = await openCase(evidence.context(), item);
  // A text with no crash is refused, which says nothing of triage's speed.
  if (parseReport(report).length === 0) console.log(`Left out, with no crash: ${item.fix}`);
  else requests.push({ report, repo: values.repo ?? item.repo, rev: values.rev ?? item.base });
}
evidence.close();

const server = await startServer(home);
try {
  const client = createClient({ baseUrl: server.url });
  const times: number[] = [];
  for (const request of requests) times.push((await timed(() => client.query("triage", request)))[0]);
  const at = (share: number): number => Math.round(percentile(times, share));
  console.table([
    { reports: times.length, first: Math.round(times[0] ?? 0), p50: at(0.5), p95: at(0.95), most: at(1) },
  ]);
} finally {
  await server.stop();
}
