/**
 * The deepest nesting that is followed. Real code has far less; more could overflow the stack or take quadratic time.
 */
export const MAX_NESTING = 100;
