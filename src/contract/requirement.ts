/** Text that must be present for a pattern to match, ASCII case aside. `{ all: [] }` asks for nothing. */
export type Requirement = string | OneApart | { all: Requirement[] } | { any: Requirement[] };

/** Two texts with one character of any kind between them. */
export interface OneApart {
  before: string;
  after: string;
}
