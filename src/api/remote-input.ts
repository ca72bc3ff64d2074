import { z } from "zod";
import type { Endpoint } from "../contract/operation.js";

/** An operation's input as a remote caller sees it: without its local fields, and refusing any unknown one. */
export function remoteInput({ input, local = [] }: Endpoint): z.ZodObject {
  return z.strictObject(Object.fromEntries(Object.entries(input.shape).filter(([name]) => !local.includes(name))));
}
