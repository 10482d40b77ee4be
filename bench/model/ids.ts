/**
 * Ids are made from a player's number, so none is stored. In every shape the first part that varies is the scrambled
 * number at a fixed width. So ids sort as scrambled numbers do, and an id in an answer leads back to its player.
 */
import { Bytes } from "../load/bytes.ts";
import { scramble, unscramble } from "./scramble.ts";

export interface IdShape {
  length(number: number): number;
  write(out: Bytes, number: number): void;
  numberOf(id: string): number;
}

export const LONGEST_ID = 64;

export const RANDOM_16: IdShape = {
  length: () => 16,
  write: (out, number) => out.hex(scramble(number), 8).hex(scramble(~number), 8),
  numberOf: (id) => unscramble(Number.parseInt(id.slice(0, 8), 16)),
};

export const UUID: IdShape = {
  length: () => 36,
  write(out, number) {
    const first = scramble(number);
    const second = scramble(~number);
    const third = scramble(first ^ 0x5bd1e995);
    out.hex(first, 8).ascii("-").hex(second, 4).ascii("-4");
    out.hex(second >>> 16, 3).ascii("-a");
    out.hex(third, 3).ascii("-");
    out.hex(third >>> 16, 4).hex(scramble(third), 8);
  },
  numberOf: RANDOM_16.numberOf,
};

/** Decimal digits between a fixed prefix and one of some suffixes. */
export function numbered(prefix: string, suffixes: readonly string[] = [""]): IdShape {
  const digits = 10;
  const suffixOf = (number: number): string => suffixes[number % suffixes.length];
  return {
    length: (number) => prefix.length + digits + suffixOf(number).length,
    write: (out, number) => out.ascii(prefix).decimal(scramble(number), digits).ascii(suffixOf(number)),
    numberOf: (id) => unscramble(Number(id.slice(prefix.length, prefix.length + digits))),
  };
}

const scratch = new Bytes();

export function idText(shape: IdShape, number: number): string {
  shape.write(scratch.start(LONGEST_ID), number);
  return scratch.written.toString("latin1");
}
