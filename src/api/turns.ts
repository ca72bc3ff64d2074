/**
 * A busy client's (a script's) query yields to others that arrive up to this much later. The limit prevents starvation.
 */
const GIVES_WAY_MS = 2000;

interface Waiter {
  due: number;
  begin(): void;
}

/** A semaphore for queries. Among those waiting, a person's or an agent's goes before a script's. */
export class Turns {
  readonly #places: number;
  #running = 0;
  /** Sorted by `due`, earliest first. */
  readonly #waiting: Waiter[] = [];

  constructor(places: number) {
    this.#places = places;
  }

  get running(): number {
    return this.#running;
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  async run<Result>(work: () => Promise<Result>, fromBusyClient: boolean, signal: AbortSignal): Promise<Result> {
    signal.throwIfAborted();
    if (this.#running < this.#places) this.#running++;
    else await this.#wait(performance.now() + (fromBusyClient ? GIVES_WAY_MS : 0), signal);
    try {
      return await work();
    } finally {
      // Hand the slot directly to the next waiter, so that a new query cannot jump the queue.
      const next = this.#waiting.shift();
      if (next) next.begin();
      else this.#running--;
    }
  }

  #wait(due: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#waiting.splice(this.#waiting.indexOf(waiter), 1);
        reject(signal.reason);
      };
      const begin = (): void => {
        signal.removeEventListener("abort", leave);
        resolve();
      };
      const waiter = { due, begin };
      this.#waiting.splice(this.#waiting.findLastIndex((other) => other.due <= due) + 1, 0, waiter);
      signal.addEventListener("abort", leave, { once: true });
    });
  }
}
