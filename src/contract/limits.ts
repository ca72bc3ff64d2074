/** The largest request body, and so the largest report, patch or reproducer that a server takes. */
export const BODY_LIMIT_BYTES = 16 * 2 ** 20;

export const DEFAULT_PORT = 7421;
