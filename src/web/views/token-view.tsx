import type { ReactNode } from "react";
import { hasToken, rememberToken } from "../api.js";

export function TokenView(): ReactNode {
  return (
    <form className="page narrow" action={(form) => rememberToken(String(form.get("token")).trim())}>
      <h1>This server needs a token</h1>
      <p className="faint">It is the value of FAULTLINE_TOKEN where the server was started. This browser keeps it.</p>
      {hasToken() && (
        <div className="failure" role="alert">
          The server refused the token that was given.
        </div>
      )}
      <div className="controls">
        <input name="token" type="password" aria-label="Token" pattern="\s*[ -~]+\s*" className="grow" required />
        <button type="submit" className="primary">
          Continue
        </button>
      </div>
    </form>
  );
}
