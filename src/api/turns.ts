/** A busy client's query gives way to those that come this much later from others, and so is never starved. */
const GIVES_WAY_MS = 2000;

interface Waiter {
  due: number;
  begin(): void;
}

/** Lets a number of queries run at once. Of those that wait, a person's or an agent's goes before a script's. */
export class Turns {
  readonly #places: number;
  #running = 0;
  /** The earliest due first. */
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
      // The place passes straight to the next, so that no newcomer takes it first.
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
