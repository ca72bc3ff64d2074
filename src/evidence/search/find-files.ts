import { posix } from "node:path";
import type { RevisionCode, SourceFile } from "../../data/index/code/reader.js";
import type { Handler } from "../context.js";
import { mapPage, pageOf } from "../paging.js";

function filesNamed(code: RevisionCode, name: string): SourceFile[] {
  const wanted = posix.normalize(name).replace(/^(\.{0,2}\/)+/, "");
  const exact = code.file(wanted);
  if (exact) return [exact];
  const ending = code.files().filter(({ path }) => path.endsWith(`/${wanted}`));
  if (ending.length > 0) return ending;
  const parts = wanted.split("/");
  return parts.flatMap((_, start) => code.file(parts.slice(start).join("/")) ?? []).slice(0, 1);
}

export const findFiles: Handler<"find-files"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const page = pageOf(filesNamed(snapshot.code, input.name), input);
  return { ...mapPage(page, ({ path, lineCount }) => ({ path, lineCount })), ...snapshot.answer() };
};
