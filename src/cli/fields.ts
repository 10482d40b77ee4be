import { InvalidArgumentError, Option } from "commander";
import { parseExactJson } from "../files/formats/exact-json.ts";
import { NumberReader } from "../files/values/numbers.ts";
import { TimeReader } from "../files/values/times.ts";

/** One value that a command takes, as a flag or as an argument. */
export interface Field {
  readonly help: string;
  /** What the help calls the value. A field without one is a switch. */
  readonly value?: string;
  /** Parses the text. It also gets the field's previous value, so that a flag can be repeated. */
  readonly parse?: (text: string, before: never) => unknown;
  /** The flag's name, if it is not the field's. */
  readonly flag?: string;
  readonly required?: boolean;
  /** Makes a value when none is given. */
  readonly otherwise?: () => unknown;
}

export type Fields<Name extends PropertyKey = string> = { readonly [N in Name]?: Field };

export function text(value: string, help: string): Field {
  return { value, help };
}

export function toggle(help: string): Field {
  return { help };
}

export function number(help: string): Field {
  return { value: "n", help, parse: parseNumber };
}

export function choice(values: readonly string[], help: string): Field {
  const parse = (given: string): string => {
    if (values.includes(given)) return given;
    throw new Error(`use ${values.join(", ")}`);
  };
  return { value: values.join("|"), help, parse };
}

export function time(help: string): Field {
  return { value: "time", help, parse: (given) => new Date(parseTime(given)).toISOString() };
}

export function json(help: string): Field {
  return { value: "json", help, parse: parseExactJson };
}

/** A flag that is repeated for each value, for values that may hold a comma. */
export function repeated(value: string, help: string): Field {
  return { value, help: `${help} (repeatable)`, parse: (given, before: string[] = []) => [...before, given] };
}

export function list(value: string, help: string): Field {
  return { value: `${value},...`, help, parse: (given, before: string[] = []) => [...before, ...given.split(",")] };
}

/** With `allowsEmpty`, a name with nothing after its colon has the value null. */
export function pairs(value: string, help: string, allowsEmpty = false): Field {
  const parse = (given: string, before: object = {}): object => {
    const [, name, rest] = /^([^:=]+)[:=](.*)$/s.exec(given) ?? [];
    if (name === undefined || !(rest || allowsEmpty)) throw new Error(`write it as ${value}`);
    return { ...before, [name]: rest || null };
  };
  return { value, help: `${help} (repeatable)`, parse };
}

export function required(field: Field): Field {
  return { ...field, required: true };
}

export const SCORE: Field = {
  value: "score",
  help: "a number or a race time such as 1:21.072; on a board with columns, one for each, joined by commas",
  parse: (given) => {
    const parts = given.split(",").map((part) => new NumberReader(9, ".").read(part));
    return parts.length === 1 ? parts[0] : parts;
  },
};
export const BOARDS = list("board", "only these boards; a name may end in *");
export const PLAYER_SEGMENTS: Field = {
  ...pairs("name:value", "the player's segment; name: with no value leaves it", true),
  flag: "--segment",
};
export const SEGMENT = text("name:value", "only this segment, such as region:EU");
export const OWN_SEGMENT = text(
  "name[:value]",
  "only this segment, such as region:EU; a name alone means the player's own",
);
export const PAGE = { limit: number("how many to show"), cursor: text("cursor", "go on from an earlier page") };
export const OFFSET = number("skip this many");
export const POSITION = toggle("also show how many are listed earlier, which is the --offset of this row");
export const RADIUS = number("how many on each side");
export const VERSION = {
  version: number("read exactly this recent version; needs a full season id"),
  min_version: number("wait briefly for this version; needs a full season id"),
};
export const READ_REVISION: Field = {
  value: "n",
  help: "a snapshot's revision, or latest",
  parse: (given) => (given === "latest" ? given : parseNumber(given)),
};

export function newId(help: string): Field {
  return { value: "id", help: `${help} (by default, a new one)`, otherwise: () => crypto.randomUUID() };
}

export function parseTime(given: string): number {
  return new TimeReader({}).read(given);
}

function parseNumber(given: string): number {
  if (/^-?\d+(?:\.\d+)?$/.test(given)) return Number(given);
  throw new Error("it must be a number");
}

export function parserOf(field: Field): (given: string, before: unknown) => unknown {
  return (given, before) => {
    try {
      return field.parse ? field.parse(given, before as never) : given;
    } catch (error) {
      throw new InvalidArgumentError((error as Error).message);
    }
  };
}

export function optionOf(name: string, field: Field): Option {
  const flag = field.flag ?? `--${name.replace(/_|(?=[A-Z])/g, "-").toLowerCase()}`;
  if (field.value === undefined) return new Option(flag, field.help);
  return new Option(`${flag} <${field.value}>`, field.help)
    .argParser(parserOf(field))
    .makeOptionMandatory(field.required === true);
}
