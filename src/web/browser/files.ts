import { useEffect, useEffectEvent } from "react";
import type { NamedText } from "../../contract/named-logs.js";

export type TakeFiles = (files: [NamedText, ...NamedText[]]) => void;

/** Reads the files and passes them to `take`. Unreadable ones, such as folders or deleted files, are skipped. */
export async function readFiles(files: FileList | null | undefined, take: TakeFiles): Promise<void> {
  const reading = [...(files ?? [])].map(async (file) => ({ name: file.name, text: await file.text() }));
  const [first, ...others] = (await Promise.allSettled(reading)).flatMap((read) => ("value" in read ? read.value : []));
  if (first) take([first, ...others]);
}

/** Accepts files dropped anywhere on the page. The browser would otherwise navigate to them. */
export function useDroppedFiles(take: TakeFiles): void {
  const onDrag = useEffectEvent((event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") readFiles(event.dataTransfer.files, take);
  });
  useEffect(() => {
    const leave = new AbortController();
    addEventListener("dragover", onDrag, { signal: leave.signal });
    addEventListener("drop", onDrag, { signal: leave.signal });
    return () => leave.abort();
  }, []);
}

export function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "text/x-patch" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
