import { useEffect, useEffectEvent } from "react";
import type { NamedText } from "../../contract/named-logs.js";

export type TakeFiles = (files: [NamedText, ...NamedText[]]) => void;

/** A folder, or a file that has gone, cannot be read and is passed over. */
export async function readFiles(files: FileList | null | undefined, take: TakeFiles): Promise<void> {
  const reading = [...(files ?? [])].map(async (file) => ({ name: file.name, text: await file.text() }));
  const [first, ...others] = (await Promise.allSettled(reading)).flatMap((read) => ("value" in read ? read.value : []));
  if (first) take([first, ...others]);
}

/** Takes files that are dropped anywhere on the page, which the browser would open in its place. */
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
