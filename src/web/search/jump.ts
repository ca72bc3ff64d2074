import { client, queryScopeOf } from "../api.js";
import { urlOf, type ViewScope } from "../navigation.js";

const HASH = /^[0-9a-f]{7,64}$/i;
/** `name+0x1f/0x30` anywhere in a line of a log, or a name that the unwinder marked as a guess. */
const FRAME = /([A-Za-z_][\w.]*)\+0x[\da-f]+\/0x[\da-f]+|^\? +([A-Za-z_][\w.]*)/;
/** A path, alone or with `:line`, `:line:column` or `:first-last`. */
const LOCATION = /^([\w./+@,-]+)(?::(\d+(?:-\d+)?)(?::\d+)?:?)?$/;
const SOURCE_FILE = /\.([chS]|rs)$/;

async function toCommit(sha: string, scope: ViewScope, isSearching: boolean): Promise<string | undefined> {
  const found = await client.query("show", { ...queryScopeOf(scope), sha, all: true, limit: 1 }).catch(() => undefined);
  // A likely hash opens the commit view even if it was not found, since that view explains why.
  return found || (!isSearching && /\d/.test(sha)) ? urlOf("/commit", { ...scope, sha }) : undefined;
}

async function toFile(name: string, line: string | undefined, scope: ViewScope): Promise<string | undefined> {
  const found = await client.query("find-files", { ...queryScopeOf(scope), name, limit: 2 }).catch(() => undefined);
  const [first, other] = found?.results ?? [];
  if (!first && !(SOURCE_FILE.test(name) && (line || name.includes("/")))) return undefined;
  return urlOf("/file", { ...scope, path: first && !other ? first.path : name, line });
}

async function isDefined(name: string, scope: ViewScope): Promise<boolean> {
  const found = await client.query("def", { ...queryScopeOf(scope), name, limit: 1 }).catch(() => undefined);
  return Boolean(found?.results.length);
}

/**
 * The URL of the commit, frame or file that the text names, if any. With `isSearching` (the user chose a kind of
 * search), a file name without a line number is searched for instead.
 */
export async function jumpFor(text: string, scope: ViewScope, isSearching: boolean): Promise<string | undefined> {
  const word = text.trim();
  const [, frame, guessed] = FRAME.exec(word) ?? [];
  if (frame ?? guessed) return urlOf("/symbol", { ...scope, name: frame ?? guessed });
  if (HASH.test(word)) return toCommit(word, scope, isSearching);
  const [, path, line] = LOCATION.exec(word) ?? [];
  if (!path || (isSearching && !line)) return undefined;
  const file = await toFile(path, line, scope);
  // If a bare word names both a file, such as a script, and a symbol, the symbol wins.
  return file && /^\w+$/.test(word) && (await isDefined(word, scope)) ? undefined : file;
}
