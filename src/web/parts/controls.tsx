import { useMutation } from "@tanstack/react-query";
import { type ChangeEvent, type ComponentProps, type ReactNode, useRef, useState } from "react";
import { readFiles, type TakeFiles, useDroppedFiles } from "../browser/files.js";
import { recall, remember, useEntry } from "../browser/history-entry.js";
import { Failed } from "./states.js";

interface Action<Input> {
  start(input: Input): void;
  isPending: boolean;
  error: Error | null;
}

/** Wraps async work so that `start` does nothing while the work is running, even before the next render. */
export function useAction<Input = void>(work: (input: Input) => Promise<unknown>): Action<Input> {
  const isBusy = useRef(false);
  const { mutate, isPending, error } = useMutation({
    mutationFn: work,
    onSettled() {
      isBusy.current = false;
    },
  });
  function start(input: Input): void {
    if (isBusy.current) return;
    isBusy.current = true;
    mutate(input);
  }
  return { start, isPending, error };
}

type ActionButtonProps = ComponentProps<"button"> & { work(): Promise<unknown> };

/** The second click of a double click is ignored: it may land on a button of the view that the first one opened. */
export function ActionButton({ work, ...button }: ActionButtonProps): ReactNode {
  const { start, isPending, error } = useAction(work);
  return (
    <>
      <button type="button" aria-busy={isPending} onClick={({ detail }) => detail < 2 && start()} {...button} />
      {error && <Failed error={error} />}
    </>
  );
}

interface Field {
  value: string;
  onChange(event: ChangeEvent<HTMLInputElement>): void;
}

/** State for an input whose value is in the URL. Unsubmitted text is discarded on navigation, so that the two agree. */
export function useField(applied = ""): Field {
  const view = `${useEntry()} ${applied}`;
  const [typed, setTyped] = useState({ view, text: applied });
  if (typed.view !== view) setTyped({ view, text: applied });
  return { value: typed.text, onChange: ({ target }) => setTyped({ view, text: target.value }) };
}

/** Chooses files, and also takes those that are dropped on the page. */
export function FileChooser({
  label,
  multiple,
  take,
}: {
  label: string;
  multiple?: boolean;
  take: TakeFiles;
}): ReactNode {
  useDroppedFiles(take);
  function choose({ target }: ChangeEvent<HTMLInputElement>): void {
    readFiles(target.files, take);
    // Reset the input, or choosing the same file again would fire no change event.
    target.value = "";
  }
  return (
    <label className="file-chooser">
      {label}
      <input type="file" multiple={multiple} onChange={choose} />
    </label>
  );
}

interface DisclosureProps {
  /** The key under which the open state is saved, so that Back restores it. */
  name: string;
  summary: ReactNode;
  startsOpen?: boolean;
  className?: string;
  /** If this is a function, it is called only while the disclosure is open. */
  children: ReactNode | (() => ReactNode);
}

export function Disclosure({ name, summary, startsOpen = false, className, children }: DisclosureProps): ReactNode {
  const [isOpen, setOpen] = useState(() => recall<boolean>(`open ${name}`) ?? startsOpen);
  function toggle(open: boolean): void {
    setOpen(open);
    remember(`open ${name}`, open);
  }
  return (
    <details className={className} open={isOpen} onToggle={({ currentTarget }) => toggle(currentTarget.open)}>
      <summary>{summary}</summary>
      {typeof children === "function" ? isOpen && children() : children}
    </details>
  );
}
