/** A step of long work. The view works out the time left from `done` and `total`. */
export interface Progress {
  stage: string;
  message?: string;
  done?: number;
  total?: number;
}

/** What all long work takes, so that it can be watched and stopped. */
export interface Supervision {
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}
