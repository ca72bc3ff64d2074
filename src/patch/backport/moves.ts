import { namesakesIn, resemblance } from "../merge/counterpart.js";
import type { OtherFiles } from "../merge/merge-file.js";
import { type Block, isName, type Source } from "../merge/source.js";
import { folderOf } from "./store.js";
import type { Tree } from "./tree.js";

/** If more files than this mention a name, the search for its moved definition is abandoned. */
const MOST_HOLDERS = 200;
/** The share of their lines that two definitions of one name, in different files, must have in common. */
const MOVED = 0.4;

/** The branch's path for an upstream file, following renames; undefined if the branch lacks the file. */
export async function locate(path: string, upstream: Tree, tree: Tree): Promise<string | undefined> {
  if (await tree.read(path)) return path;
  const renamed = (await tree.store.renames(upstream.commit, tree.commit)).get(path);
  if (renamed && (await tree.read(renamed))) return renamed;
  // An earlier patch of the series may have added it.
  const moved = await newPath(path, upstream, tree);
  return tree.edits.get(moved) && moved;
}

/** The branch's path for a new file. If the branch has its folder's files in one other folder, the file goes there. */
export async function newPath(path: string, upstream: Tree, { store, commit }: Tree): Promise<string> {
  const folder = folderOf(path);
  if ((await store.list(commit, folder)).size > 0 || (await store.list(upstream.commit, folder)).size === 0)
    return path;
  const siblings = [...(await store.renames(upstream.commit, commit))].filter(([old]) => folderOf(old) === folder);
  const [moved, other] = new Set(siblings.map(([, now]) => folderOf(now)));
  return moved === undefined || other !== undefined ? path : `${moved}${path.slice(folder.length)}`.replace(/^\//, "");
}

/** Where the branch keeps the definitions of one of upstream's files. */
export function otherFiles(base: Source, upstream: Tree, tree: Tree): OtherFiles {
  /**
   * Finds the branch's definitions of these names, except any that upstream also has in that other file, as for another
   * architecture. Undefined if too many files mention them.
   */
  async function definitionsOf(blocks: Block[]): Promise<{ source: Source; block: Block }[] | undefined> {
    const holders = await tree.filesWith(blocks.map(({ name }) => name).filter(isName));
    const paths = new Set([...holders.values()].flat());
    if (paths.size > MOST_HOLDERS) return undefined;
    const found = [];
    for (const path of paths) {
      const source = await tree.source(path);
      for (const block of source ? blocks.flatMap((sought) => namesakesIn(source, sought)) : []) {
        const there = path === base.path ? undefined : await upstream.source(path);
        if (source && !(there && namesakesIn(there, block).length > 0)) found.push({ source, block });
      }
    }
    return found;
  }
  return {
    async findMoved(block) {
      const namesakes = (await definitionsOf([block])) ?? [];
      const [moved, other] = namesakes.filter((found) => resemblance(base, block, found.source, found.block) >= MOVED);
      return other ? undefined : moved;
    },
    lack: async (blocks) => blocks.length > 0 && (await definitionsOf(blocks))?.length === 0,
  };
}
