/** Text that must be present for a pattern to match, ASCII case aside. `{ all: [] }` asks for nothing. */
export type Requirement = string | { all: Requirement[] } | { any: Requirement[] };
