type Level = (facts: object, message: string) => void;

/** Never give it a key, a player id or any other text of a player's. */
export interface Log {
  readonly info: Level;
  readonly warn: Level;
  readonly error: Level;
}
