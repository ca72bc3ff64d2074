import { fileURLToPath } from "node:url";

/** A file that ships in the package, such as a worker under `dist/` or a prompt. */
export function packageFile(pathFromRoot: string): string {
  return fileURLToPath(new URL(`../../${pathFromRoot}`, import.meta.url));
}
