import type { WorktreeStatus } from "../data/git/status.js";
import { WatchedWorktree } from "../data/git/watched-worktree.js";
import { findIndex } from "../data/index/find-index.js";

export interface Worktrees {
  /** The working tree's status; undefined on any failure, since the query will hit the same failure and report it. */
  statusOf(repo: string | undefined): Promise<WorktreeStatus | undefined>;
  close(): void;
}

/** Watches each working tree from the first query about it. One watch serves all of a server's threads. */
export function createWorktrees(home: string, cwd: string | undefined): Worktrees {
  const trees = new Map<string, WatchedWorktree>();
  async function statusOf(repo: string | undefined): Promise<WorktreeStatus> {
    const { repositoryPath: top } = await findIndex(home, repo, cwd);
    const tree = trees.get(top) ?? new WatchedWorktree(home, top);
    trees.set(top, tree);
    return tree.status();
  }
  return {
    statusOf: (repo) => statusOf(repo).catch(() => undefined),
    close() {
      for (const tree of trees.values()) tree.close();
    },
  };
}
