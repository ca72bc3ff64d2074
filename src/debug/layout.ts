/** A row of gdb's `ptype/o`. A member of a union has no offset of its own. */
const ROW = /^(?:\/\* +(?:(\d+)(?:: *\d+)? +\|)? +(\d+) \*\/)? *(.*)$/;
const DECLARED_NAME = /\(\*+(\w+)\)|(\w+)(?:\[\d*\])*(?: : \d+)?;$/;

export interface Member {
  /** As written in C, such as `struct inode`. */
  type: string;
  /** The member names from outermost to innermost, leaving out anonymous structs and unions. */
  path: string[];
}

/** The member at an offset, from gdb's listing of a type; undefined if the type is no struct, or has a hole there. */
export function memberAt(listing: string, offset: number): Member | undefined {
  const [heading = "", ...rows] = listing.split("\n");
  const type = /type = (?:const |volatile )*((?:struct|union|class)(?: \w+)?).*\{$/.exec(heading)?.[1];
  const open = [{ start: 0, holds: true, path: undefined as string[] | undefined }];
  for (const row of rows) {
    const [, start, size, text = ""] = ROW.exec(row.trim()) ?? [];
    const [, pointer, plain] = DECLARED_NAME.exec(text) ?? [];
    const name = pointer ?? plain;
    const inner = open.length > 1 && text.startsWith("}") ? open.pop() : undefined;
    const outer = open.at(-1);
    if (!outer) break;
    if (inner?.holds && (name || inner.path)) outer.path ??= [...(name ? [name] : []), ...(inner.path ?? [])];
    if (size === undefined) continue;
    const from = start === undefined ? outer.start : Number(start);
    // A flexible array member has no size, so it covers every later offset.
    const holds = offset >= from && (offset < from + Number(size) || text.endsWith("[];"));
    if (text.endsWith("{")) open.push({ start: from, holds, path: undefined });
    else if (holds && name) outer.path ??= [name];
  }
  const path = open[0]?.path;
  return type && path ? { type, path } : undefined;
}
