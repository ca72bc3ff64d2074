import type { ReactNode } from "react";
import { client } from "../api.js";
import { download } from "../browser/files.js";
import { ActionButton } from "../parts/controls.js";
import { Patch } from "../parts/diff.js";
import { CaseForm } from "./case-form.js";
import { refreshCases, type ShownCase, useSavedTriage } from "./use-case.js";

export function Edits({ shown: { case: id, diff, edited }, isBusy }: { shown: ShownCase; isBusy: boolean }): ReactNode {
  const suspect = useSavedTriage(id).data?.files[0]?.path;
  const save = async (): Promise<void> =>
    download(`faultline-${id}.diff`, (await client.cases("case-diff", { case: id })).patch);
  const undo = (): Promise<void> => client.cases("case-edit", { case: id, action: "undo" }).then(refreshCases);
  return (
    <section aria-label="Edits">
      <h2>Edits</h2>
      {diff ? <Patch diff={diff} /> : <p className="faint">None yet.</p>}
      {diff && (
        <div className="controls">
          <ActionButton work={save}>Download the diff</ActionButton>
          <ActionButton work={undo} disabled={isBusy}>
            Undo the last edit
          </ActionButton>
        </div>
      )}
      <CaseForm
        title="Make an edit"
        verb="Replace"
        disabled={isBusy}
        send={({ path, old, text = "" }) => client.cases("case-edit", { case: id, action: "replace", path, old, text })}
      >
        <label>
          File
          <input name="path" className="mono" defaultValue={edited[0] ?? suspect} required />
        </label>
        <label>
          Text that occurs once in it
          <textarea name="old" rows={3} spellCheck={false} required />
        </label>
        <label>
          Text to put there
          <textarea name="text" rows={3} spellCheck={false} />
        </label>
      </CaseForm>
    </section>
  );
}
