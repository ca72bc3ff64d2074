import { useMutation } from "@tanstack/react-query";
import { type DragEvent, type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { useTitle, useUrl } from "../navigation.js";
import { Failed } from "../parts/states.js";
import { fragmentOf, useReport } from "./report-in-url.js";

export function PasteView(): ReactNode {
  const [report, setReport] = useState(useReport());
  const [, navigate] = useLocation();
  const url = useUrl();
  const reading = useMutation({ mutationFn: fragmentOf, onSuccess: (fragment) => navigate(url("/crash") + fragment) });
  useTitle(undefined);

  async function drop(event: DragEvent): Promise<void> {
    const [file] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    setReport(await file.text());
  }

  return (
    <form className="page paste" action={() => reading.mutate(report)}>
      <h1>Where did it go wrong?</h1>
      <p className="faint">
        Paste a kernel oops, a sanitizer report or a whole console log, or drop a file here. Timestamps and mail quoting
        can stay.
      </p>
      <textarea
        aria-label="Crash report"
        placeholder="BUG: KASAN: slab-out-of-bounds in …"
        value={report}
        onChange={({ target }) => setReport(target.value)}
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
          if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.form?.requestSubmit();
        }}
        onDrop={drop}
        spellCheck={false}
        wrap="off"
        // biome-ignore lint/a11y/noAutofocus: pasting is all that this view is for
        autoFocus
        required
      />
      {reading.error && <Failed error={reading.error} />}
      <div className="controls">
        <button type="submit" className="primary" disabled={reading.isPending}>
          {reading.isPending ? "Reading" : "Triage"}
        </button>
        <span className="faint small">
          <kbd>Ctrl</kbd> <kbd>Enter</kbd>
        </span>
        <span className="push faint small">
          <kbd>/</kbd> search · <kbd>j</kbd> <kbd>k</kbd> next and previous row · <kbd>Enter</kbd> open · <kbd>Esc</kbd>{" "}
          leave a field
        </span>
      </div>
    </form>
  );
}
