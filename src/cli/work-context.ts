import type { WorkContext } from "../contract/work-context.js";
import { makeHome } from "../data/home.js";
import { showWorkEvent } from "./follow-job.js";
import type { Session } from "./session.js";

/** The context for an operation that runs in this process rather than on a server. */
export async function contextOf(session: Session): Promise<WorkContext> {
  makeHome(session.home);
  return {
    home: session.home,
    cwd: process.cwd(),
    server: session.server,
    client: await session.client(),
    trusted: true,
    ...session.supervise(),
    onEvent: (event) => showWorkEvent({ type: "run", event }, session),
  };
}
