/** Every way an operation can fail, with its exit code and HTTP status. A verdict on a patch is a result, not an error. */
export const FAILURES = {
  "no-crash": { exitCode: 1, status: 422 },
  "damaged-index": { exitCode: 1, status: 500 },

  "bad-input": { exitCode: 2, status: 400 },
  "bad-pattern": { exitCode: 2, status: 400 },
  "bad-reproducer": { exitCode: 2, status: 400 },
  "too-large": { exitCode: 2, status: 413 },
  "not-found": { exitCode: 2, status: 404 },
  "not-a-repository": { exitCode: 2, status: 404 },
  "not-indexed": { exitCode: 2, status: 404 },
  "wrong-model": { exitCode: 2, status: 409 },
  deadline: { exitCode: 2, status: 504 },
  cancelled: { exitCode: 2, status: 409 },
  unauthorized: { exitCode: 2, status: 401 },
  forbidden: { exitCode: 2, status: 403 },
  "wrong-method": { exitCode: 2, status: 405 },

  "missing-tool": { exitCode: 3, status: 503 },
  "tool-failed": { exitCode: 3, status: 500 },
  "newer-format": { exitCode: 3, status: 500 },
  busy: { exitCode: 3, status: 503 },
  "model-refused": { exitCode: 3, status: 502 },
  unreachable: { exitCode: 3, status: 502 },
  "broken-baseline": { exitCode: 3, status: 500 },
  internal: { exitCode: 3, status: 500 },
} as const;

export type FailureCode = keyof typeof FAILURES;
type CodesExiting<Exit> = {
  [Code in FailureCode]: (typeof FAILURES)[Code]["exitCode"] extends Exit ? Code : never;
}[FailureCode];

export class FaultlineError extends Error {
  readonly code: FailureCode;
  /** What went wrong, as one sentence. */
  readonly problem: string;
  /** What to do about it, as one sentence. */
  readonly remedy: string;

  constructor(code: FailureCode, problem: string, remedy: string) {
    super(`${problem} ${remedy}`);
    this.name = new.target.name;
    this.code = code;
    this.problem = problem;
    this.remedy = remedy;
  }

  get exitCode(): number {
    return FAILURES[this.code].exitCode;
  }
}

/** An error that the caller can fix by changing the request. */
export class CallerError extends FaultlineError {
  declare readonly code: CodesExiting<2> | "no-crash";
}

/** The machine, a tool, an endpoint or the stored index is at fault. */
export class EnvironmentError extends FaultlineError {
  declare readonly code: CodesExiting<3> | "damaged-index";
}

/** An error as plain data, for crossing a thread or a network. */
export interface Failure {
  code: FailureCode;
  problem: string;
  remedy: string;
}

export function errorOf({ code, problem, remedy }: Failure): FaultlineError {
  const environment = FAILURES[code].exitCode === 3 || code === "damaged-index";
  return new (environment ? EnvironmentError : CallerError)(code, problem, remedy);
}

export function cannotMake(folder: string): Failure {
  const remedy = "If it lies in Faultline's home, choose one that can be written, with --home or FAULTLINE_HOME.";
  return { code: "tool-failed", problem: `The folder ${folder} cannot be made: its place is read-only.`, remedy };
}

/** Any thrown value as plain data. What is not a `FaultlineError` is a defect of ours, or a failure of the system. */
export function failureOf(error: unknown): Failure {
  if (error instanceof FaultlineError) return { code: error.code, problem: error.problem, remedy: error.remedy };
  const reason = error instanceof Error ? error.message : String(error);
  if (
    /\b(ENOSPC|EDQUOT|EROFS|EACCES)\b|database or disk is full|readonly database|unable to open database/.test(reason)
  ) {
    const remedy = "Check the disk's free space and permissions, and try again.";
    return { code: "tool-failed", problem: `A file could not be used (${reason}).`, remedy };
  }
  // On a read-only file system Node's recursive mkdir fails with ENOENT, so that is reported as read-only.
  const folder = /^ENOENT: .*, mkdir '(.*)'$/s.exec(reason)?.[1];
  if (folder) return cannotMake(folder);
  if (reason.includes("better_sqlite3.node")) {
    const remedy = "Install Faultline again with this Node, and let npm run the install script of better-sqlite3.";
    return { code: "missing-tool", problem: "SQLite is not built, or was built for another Node.", remedy };
  }
  return {
    code: "internal",
    problem: `Unexpected error: ${reason.replace(/\.$/, "")}.`,
    remedy: "Run the command again with FAULTLINE_DEBUG=1 to see where it arose.",
  };
}
