import type { Command } from "commander";
import type { Client } from "../client/index.ts";
import type { Answering, Output, Sent } from "../contract/operations.ts";
import { ROUTES } from "../contract/routes.ts";
import { parseExactJson } from "../files/formats/exact-json.ts";
import { addConnectionOptions, type ConnectionOptions, connect } from "./connection.ts";
import { type Fields, optionOf, parserOf } from "./fields.ts";
import { render } from "./terminal/render.ts";
import { print, printable } from "./terminal/terminal.ts";

/** What a running command has: its arguments and flags by field name, and a way to the server. */
export interface Run<Values = Record<string, unknown>> {
  readonly values: Values;
  readonly client: Client;
  readonly connection: ConnectionOptions;
  readonly isJson: boolean;
}

interface Described {
  /** The name and the arguments, such as `rank <season> <player>`. An argument may be one of the fields. */
  readonly usage: string;
  readonly summary: string;
  readonly examples?: readonly string[];
}

export interface CommandSpec<Values> extends Described {
  readonly fields?: Fields;
  readonly run: (run: Run<Values>) => Promise<void>;
}

export function addCommand<Values>(parent: Command, spec: CommandSpec<Values>): Command {
  const [name, ...slots] = spec.usage.split(" ");
  const command = parent.command(name).description(spec.summary);
  allowNegativeArguments(command);
  const fields = new Map(Object.entries(spec.fields ?? {}).flatMap(([key, field]) => (field ? [[key, field]] : [])));
  const argumentNames = slots.map((slot) => slot.replace(/[<>[\].]/g, ""));
  for (const [i, slot] of slots.entries()) {
    const field = fields.get(argumentNames[i]);
    if (field?.parse) command.argument(slot, field.help, parserOf(field));
    else command.argument(slot, field?.help ?? ARGUMENT_HELP[argumentNames[i]]);
  }
  const flags = [...fields].filter(([key]) => !argumentNames.includes(key));
  const options = flags.map(([key, field]) => optionOf(key, field));
  for (const option of options) command.addOption(option);
  command.option("--json", "print JSON, for scripts");
  addConnectionOptions(command);
  if (spec.examples) command.addHelpText("after", examplesText(spec.examples));
  return command.action(() => {
    const given = command.opts();
    const values = Object.fromEntries([
      ...flags.map(([key, field], i) => [key, given[options[i].attributeName()] ?? field.otherwise?.()]),
      ...argumentNames.map((key, i) => [key, command.processedArgs[i]]),
    ]);
    return spec.run({ values, client: connect(given), connection: given, isJson: given.json === true });
  });
}

/** Lets an argument such as -3,72 through, which Commander takes for a flag. No flag starts with a digit or a point. */
function allowNegativeArguments(command: Command): void {
  const parse = command.parseOptions.bind(command);
  command.parseOptions = (words) => {
    const { operands, unknown } = parse(words);
    const flagAt = unknown.findIndex((word) => /^-[^\d.]/.test(word));
    if (flagAt >= 0 && unknown[flagAt] !== "--") return { operands, unknown: unknown.slice(flagAt) };
    return { operands: [...operands, ...unknown.filter((_, i) => i !== flagAt)], unknown: [] };
  };
}

const ARGUMENT_HELP: Readonly<Record<string, string>> = {
  season: "a season id such as arena.1, or a board's name for its current season",
};

export function examplesText(examples: readonly string[]): string {
  return `\nExamples:\n${examples.map((example) => `  rankledger ${example}`).join("\n")}`;
}

type KeyOfAny<T> = T extends unknown ? keyof T : never;
type FieldsOf<N extends Answering<"json">, Part extends "query" | "body"> = Fields<KeyOfAny<Sent<N>[Part]>>;

export interface OperationSpec<N extends Answering<"json">> extends Described {
  readonly operation: N;
  readonly query?: FieldsOf<N, "query">;
  readonly body?: FieldsOf<N, "body">;
  /** Parts of the body that the command itself decides. */
  readonly fixed?: Record<string, unknown>;
  /** The columns to show of the answer's list. By default, all. */
  readonly columns?: readonly string[];
  /** Handles the answer, in place of printing it. */
  readonly finish?: (answer: Output<N>, run: Run) => Promise<void>;
}

/** A command that is one operation. Arguments named like a part of its path fill that part. */
export function addOperation<const N extends Answering<"json">>(parent: Command, spec: OperationSpec<N>): Command {
  const { operation, query = {}, body, fixed, columns, finish } = spec;
  return addCommand<Record<string, unknown>>(parent, {
    ...spec,
    fields: { ...query, ...body },
    async run(run) {
      const pick = (names: string[]): object => Object.fromEntries(names.map((name) => [name, run.values[name]]));
      const request = {
        params: pick(ROUTES[operation].path.match(/(?<=\{)\w+/g) ?? []),
        query: pick(Object.keys(query)),
        body: body && { ...pick(Object.keys(body)), ...fixed },
      };
      // The server validates the request. The answer is read as text, since a float would round a long score.
      let answer = "";
      for await (const chunk of run.client.text<Answering<"json">>(operation, request as never)) answer += chunk;
      if (finish) await finish(parseExactJson(answer) as Output<N>, run);
      else print(run.isJson ? printable(answer.trim()) : render(parseExactJson(answer) as object, columns));
    },
  });
}

/** Prints an answer as a table, or as JSON with --json. */
export function show(run: Pick<Run, "isJson">, answer: object, columns?: readonly string[]): void {
  print(run.isJson ? printable(JSON.stringify(answer)) : render(answer, columns));
}
