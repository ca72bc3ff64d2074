/** Real code nests far less deeply. Past this, following it would overflow the stack or take quadratic time. */
export const MAX_NESTING = 100;
