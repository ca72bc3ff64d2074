/** What `faultline run` prints below the console: a blank line, the decoded stacks, the outcome and the time taken. */
const RUN_SUMMARY = /(?<=\S\r?\n\r?\n)(?:.+\r?\n){0,200}?crashed: .*\r?\n {2}at [0-9a-f]{12}, in [\d.]+ s$/gm;

/** Blanks the summary in saved output of `run`, which would read as one more crash. Lines keep their numbers. */
export function withoutRunSummary(text: string): string {
  if (!text.includes("\ncrashed: ")) return text;
  return text.replace(RUN_SUMMARY, (summary) => summary.replace(/.+/g, ""));
}
