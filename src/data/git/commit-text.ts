import { z } from "zod";
import { git } from "./git.js";

export const commitText = z.object({
  subject: z.string(),
  body: z.string(),
  /** `Name <address>` */
  author: z.string(),
  /** RFC 2822 */
  authorDate: z.string(),
  name: z.string(),
  /** The commit date, ISO 8601 in UTC. */
  date: z.string(),
});
export type CommitText = z.infer<typeof commitText>;

export async function readCommitText(folder: string, sha: string): Promise<CommitText> {
  const text = await git(folder, [
    "log",
    "-1",
    "--no-notes",
    "--format=%s%x00%b%x00%an%x00%ae%x00%aD%x00%ct",
    sha,
    "--",
  ]);
  const [subject = "", body = "", name = "", address = "", authorDate = "", time = ""] = text.split("\0");
  const date = new Date(Number(time) * 1000).toISOString();
  return { subject, body: body.trimEnd(), author: `${name} <${address}>`, authorDate, name, date };
}
