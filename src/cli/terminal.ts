import { styleText } from "node:util";
import { type AnyOperation, PLAIN, type Style } from "../contract/operation.js";
import { printable, printableCopy, printableJson } from "../contract/printable.js";

const paint =
  (format: Parameters<typeof styleText>[0]) =>
  (text: string): string =>
    styleText(format, text, { validateStream: false });

const COLOURED: Style = {
  strong: paint("bold"),
  faint: paint("dim"),
  location: paint("cyan"),
  warning: paint("yellow"),
};

export function styleOf(stream: NodeJS.WriteStream): Style {
  return stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb" ? COLOURED : PLAIN;
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s*\n\s*/g, " ");
}

export function printNote(text: string): void {
  process.stderr.write(`${styleOf(process.stderr).warning("note:")} ${oneLine(text)}\n`);
}

export function printError(text: string): void {
  process.stderr.write(`${styleOf(process.stderr).strong("faultline:")} ${oneLine(text)}\n`);
}

/** Prints the result on standard output, and its notes on standard error. */
export function printAnswer(operation: AnyOperation, answer: unknown, json: boolean): void {
  if (json) {
    process.stdout.write(`${printableJson(answer, process.stdout.isTTY ? 2 : undefined)}\n`);
    return;
  }
  const text = operation.render(printableCopy(answer), styleOf(process.stdout));
  if (text) process.stdout.write(text.endsWith("\n") ? text : `${text}\n`);
  printNotes(answer);
}

export function printNotes(answer: unknown): void {
  const { notes = [], next } = (answer ?? {}) as { notes?: string[]; next?: string | null };
  for (const note of notes) printNote(note);
  if (next) printNote(`There is more. Add --limit 0 for all of it, or --cursor ${next} for the next page.`);
}
