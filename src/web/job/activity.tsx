import type { ReactNode } from "react";
import type { Progress } from "../../contract/progress.js";
import { Loading } from "../parts/states.js";

export function Activity({ queued, progress }: { queued: boolean; progress: Progress | undefined }): ReactNode {
  if (queued) return <Loading>Waiting for its turn</Loading>;
  const { stage = "Working", message, done, total } = progress ?? {};
  return (
    <Loading>
      {[stage, message].filter(Boolean).join(": ")}
      {done !== undefined && total ? <progress value={done} max={total} /> : null}
      {done !== undefined && `${done.toLocaleString()}${total ? ` of ${total.toLocaleString()}` : ""}`}
    </Loading>
  );
}
