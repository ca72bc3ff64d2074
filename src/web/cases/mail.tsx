import type { ReactNode } from "react";
import { passes } from "../../contract/validation.js";
import { client } from "../api.js";
import { download } from "../browser/files.js";
import { Linked, Prose } from "../parts/linked.js";
import { CaseForm } from "./case-form.js";
import type { ShownCase } from "./use-case.js";

/** A mail without its diff, which is shown above it, and without the headers that are only for programs. */
function messageOf(mail: string): string {
  const [message = ""] = mail.split(/^diff --git /m);
  return message
    .replace(/^(From \w{40,} |Date: |MIME-Version: |Content-(Type|Transfer-Encoding): ).*\n/gm, "")
    .trimEnd();
}

export function Mail({ shown, isBusy }: { shown: ShownCase; isBusy: boolean }): ReactNode {
  const { case: id, patch, outcome, explanation, diff, target, validation } = shown;
  if (outcome && !patch) {
    return (
      <section aria-label="Conclusion">
        <h2>Conclusion</h2>
        <p>
          <strong>{outcome}</strong>, judged by reading and not by a test. <Prose text={explanation ?? ""} />
        </p>
      </section>
    );
  }
  const canFinish = diff !== "" && (!target || (validation !== null && passes(validation)));
  return (
    <section aria-label="Mail">
      <h2>Mail</h2>
      {patch && (
        <>
          <div className="controls">
            <button type="button" className="primary" onClick={() => download(`faultline-${id}.patch`, patch)}>
              Download the patch
            </button>
            <span className="faint small">
              For <code>git am</code>. Nothing is sent.
            </span>
          </div>
          <pre className="card message">
            <Linked text={messageOf(patch)} />
          </pre>
        </>
      )}
      {!canFinish && (
        <p className="faint">It can be written once {target ? "edits have passed validation" : "there are edits"}.</p>
      )}
      {canFinish && (
        <CaseForm
          title={patch ? "Write it again" : "Write the mail"}
          verb="Finish"
          disabled={isBusy}
          send={(fields) => client.cases("case-finish", { case: id, ...fields })}
        >
          <label>
            Subject
            <input name="subject" required={!patch} />
          </label>
          <label>
            What goes wrong and why, then what the patch does
            <textarea name="explanation" rows={5} required={!patch} />
          </label>
          <label>
            The commit that brought the fault, if it is known
            <input name="fixes" className="mono" />
          </label>
          <label>
            Author
            <input name="author" placeholder="Name <address>" />
          </label>
        </CaseForm>
      )}
    </section>
  );
}
