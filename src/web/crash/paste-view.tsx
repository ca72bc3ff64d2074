import { type ReactNode, useEffect, useState } from "react";
import { useLocation } from "wouter";
import type { TakeFiles } from "../browser/files.js";
import { recall, remember, useEntry } from "../browser/history-entry.js";
import { useScope, useTitle, useUrl } from "../navigation.js";
import { FileChooser, useAction } from "../parts/controls.js";
import { Failed } from "../parts/states.js";
import { useLogs } from "../views/group-view.js";
import { crashUrl, useReport } from "./report-in-url.js";

export function PasteView(): ReactNode {
  const inUrl = useReport();
  const [report, setReport] = useState(() => recall<string>("report") ?? inUrl);
  const [, setLogs] = useLogs();
  const [, navigate] = useLocation();
  const scope = useScope();
  const url = useUrl();
  const reading = useAction(async () => navigate(await crashUrl(report, scope)));
  // biome-ignore lint/correctness/useExhaustiveDependencies: choosing a revision makes a new entry with the same text
  useEffect(() => remember("report", report), [report, useEntry()]);
  useTitle(undefined);

  const take: TakeFiles = (files) => {
    if (files.length === 1) return setReport(files[0].text);
    setLogs(files);
    navigate(url("/group"));
  };

  return (
    <form className="page paste" action={() => reading.start()}>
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
        <FileChooser label="Choose a file" multiple take={take} />
        <span className="push faint small">
          <kbd>/</kbd> search · <kbd>j</kbd> <kbd>k</kbd> next and previous row · <kbd>Enter</kbd> open · <kbd>Esc</kbd>{" "}
          leave a field
        </span>
      </div>
    </form>
  );
}
