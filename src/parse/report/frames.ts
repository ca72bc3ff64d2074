export function readFrameNames(line: string): string[] {
  const found = /([A-Za-z_]\w*)[\w.]*\+0x[0-9a-f]+\/0x|#\d+ +0x[0-9a-f]+ in (\w+)/.exec(line.slice(0, 500));
  const name = found?.[1] ?? found?.[2];
  return name && !line.includes("? ") ? [name] : [];
}
