import type { ReactNode, SubmitEvent } from "react";
import { Disclosure, useAction } from "../parts/controls.js";
import { Failed } from "../parts/states.js";
import { refreshCases } from "./use-case.js";

interface CaseFormProps {
  title: string;
  /** The label of the submit button. */
  verb: string;
  disabled: boolean;
  /** Called on submit with the form's fields. An empty field is undefined. */
  send(fields: Record<string, string | undefined>): Promise<unknown>;
  children: ReactNode;
}

/** A form that changes a case. The input is kept if the server rejects it. */
export function CaseForm({ title, verb, disabled, send, children }: CaseFormProps): ReactNode {
  const sending = useAction(async (form: HTMLFormElement) => {
    await send(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value) || undefined])));
    form.reset();
    await refreshCases();
  });
  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    sending.start(event.currentTarget);
  }
  return (
    <Disclosure name={title} summary={title} className="form">
      <form onSubmit={submit}>
        {children}
        {sending.error && <Failed error={sending.error} />}
        <button type="submit" disabled={disabled} aria-busy={sending.isPending}>
          {verb}
        </button>
      </form>
    </Disclosure>
  );
}
