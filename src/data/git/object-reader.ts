import type { Socket } from "node:net";
import { hasEscapes, pathBytes } from "../../contract/path-spelling.js";
import { type GitProcess, gitFailure, startGit } from "./git.js";

export interface GitObject {
  oid: string;
  size: number;
  /** Empty when only headers were asked for. */
  content: Buffer;
}

interface Waiter {
  resolve(object: GitObject | undefined): void;
  reject(error: unknown): void;
}

/** One long-lived `git cat-file`: a hundred times the speed of a process for each object. */
export class ObjectReader {
  readonly #folder: string;
  readonly #mode: "--batch" | "--batch-check";
  #running: { git: GitProcess; waiters: Waiter[] } | undefined;

  constructor(folder: string, wanted: "contents" | "headers") {
    this.#folder = folder;
    this.#mode = wanted === "contents" ? "--batch" : "--batch-check";
  }

  /** The object with this name (a hash, `v6.1^{commit}`, `HEAD:Makefile`), or undefined if there is none. */
  read(name: string): Promise<GitObject | undefined> {
    if (/[\0\r\n]/.test(name)) return Promise.resolve(undefined);
    this.#running ??= this.#start();
    const { git, waiters } = this.#running;
    return new Promise((resolve, reject) => {
      if (waiters.push({ resolve, reject }) === 1) holdOpen(git, "ref");
      git.child.stdin.write(hasEscapes(name) ? pathBytes(`${name}\n`) : `${name}\n`);
    });
  }

  close(): void {
    this.#running?.git.child.stdin.end();
    this.#running = undefined;
  }

  /** If no read is pending, closes git and waits for it to exit. Ending the thread sooner would leave a zombie. */
  async finish(): Promise<void> {
    const git = this.#running?.git;
    if (!git || this.#running?.waiters.length) return;
    this.close();
    holdOpen(git, "ref");
    await git.ended.catch(() => {});
  }

  #start(): { git: GitProcess; waiters: Waiter[] } {
    const args = ["cat-file", this.#mode];
    const running = { git: startGit(this.#folder, args), waiters: [] as Waiter[] };
    const answer = (object: GitObject | undefined): void => {
      running.waiters.shift()?.resolve(object);
      if (running.waiters.length === 0) holdOpen(running.git, "unref");
    };
    running.git.child.stdout.on("data", splitObjects(this.#mode === "--batch", answer));
    const fail = (error: unknown): void => {
      if (this.#running === running) this.#running = undefined;
      for (const waiter of running.waiters.splice(0)) waiter.reject(error);
    };
    running.git.ended.then(({ stderr }) => fail(gitFailure(this.#folder, args, stderr)), fail);
    return running;
  }
}

/** Sets whether git and its pipes keep Node running, which an idle reader must not. */
function holdOpen({ child }: GitProcess, method: "ref" | "unref"): void {
  child[method]();
  for (const pipe of [child.stdin, child.stdout, child.stderr]) (pipe as Socket)[method]();
}

function splitObjects(withContents: boolean, answer: (object: GitObject | undefined) => void): (data: Buffer) => void {
  let header = "";
  let body: { oid: string; bytes: Buffer; filled: number } | undefined;
  return (data) => {
    for (let at = 0; at < data.length; ) {
      if (body) {
        const copied = data.copy(body.bytes, body.filled, at);
        at += copied;
        body.filled += copied;
        if (body.filled < body.bytes.length) return;
        answer({ oid: body.oid, size: body.filled - 1, content: body.bytes.subarray(0, -1) });
        body = undefined;
        continue;
      }
      const end = data.indexOf(10, at);
      header += data.toString("latin1", at, end < 0 ? undefined : end);
      if (end < 0) return;
      at = end + 1;
      const [, oid, size] = /^([0-9a-f]+) \w+ (\d+)$/.exec(header) ?? [];
      header = "";
      // Contents are followed by a line feed.
      if (oid && withContents) body = { oid, bytes: Buffer.allocUnsafe(Number(size) + 1), filled: 0 };
      else answer(oid ? { oid, size: Number(size), content: Buffer.alloc(0) } : undefined);
    }
  };
}
