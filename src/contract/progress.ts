/** A progress report. The front end estimates the time left from `done` and `total`. */
export interface Progress {
  stage: string;
  message?: string;
  done?: number;
  total?: number;
}

/** The abort signal and progress callback that every long operation takes. */
export interface Supervision {
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}
