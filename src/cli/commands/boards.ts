import type { Command } from "commander";
import { parseExactJson } from "../../files/formats/exact-json.ts";
import type { ApplyValues, BoardValues, SettingsValues } from "../board-changes.ts";
import { addCommand, addOperation, show } from "../command.ts";
import { choice, type Field, type Fields, json, list, number, PAGE, text, toggle } from "../fields.ts";

const COLUMN: Field = {
  flag: "--column",
  value: "name:order[:decimals[:time]]",
  help: "one column of a score that has several, such as time:asc:3 (repeatable)",
  parse: (given, before: object[] = []) => {
    const [name, order, decimals = 0, display] = given.split(":");
    return [...before, { name, order, decimals: Number(decimals), display }];
  },
};

export const PRIZES: Field = {
  value: "n,...",
  help: 'whole amounts by place, such as 1000,500,250; in a league, also [{"division":"gold","amounts":[1000]}]',
  parse: (given) => parseExactJson(given.startsWith("[") ? given : `[${given}]`),
};

const SETTINGS: Fields<keyof SettingsValues> = {
  order: choice(["desc", "asc"], "with asc, lower is better"),
  operator: choice(["best", "latest", "sum"], "how a player's events make one score"),
  ties: choice(["shared", "earliest", "dense"], "ranks run 1,2,2,4; 1,2,3,4 by time reached; or 1,2,2,3"),
  decimals: number("digits after the point"),
  display: choice(["number", "time"], "with time, 81.072 is shown as 1:21.072"),
  columns: COLUMN,
  segments: list("name", "rank by these too, such as region"),
  max_attempts: number("count only each player's first so many events"),
  best_of: number("with sum, add up only each player's best so many events"),
  window_days: number("count only the events of the last so many days"),
  public: toggle("let anyone read the rankings"),
  min_score: number("reject lower scores"),
  max_score: number("reject higher scores"),
  review_above: number("hold higher scores for a moderator"),
  review_below: number("hold lower scores for a moderator"),
  rulesets: list("name", "the only rulesets that events may name"),
  every: choice(["day", "week", "month"], "start a new season this often"),
  cron: text("expression", "or start one at these times"),
  windows: json('or run only in these, such as [{"label":"cup","starts_at":…,"ends_at":…}]'),
  timezone: text("zone", "the schedule's time zone"),
  grace_seconds: number("how long results still count after the cutoff"),
  auto_approve: toggle("make each season final as soon as it is frozen"),
  switch_on: choice(["cutoff", "approval"], "when the board's name reads the next season"),
  carry_over: toggle("start each season from the standings of the last"),
  retention_days: number("how long past seasons are kept"),
  brackets: json('rewards, best first, such as [{"name":"gold","max_rank":10}]'),
  prizes: PRIZES,
  teams: json('rank the values of a segment, such as {"segment":"clan","best":10}'),
  league: json('seat players in cohorts, such as {"divisions":["bronze","gold"],"size":30,"promote":7,"demote":5}'),
  series: json('make it a championship, such as {"sources":["gp-*"],"points":[25,18,15]}'),
  tiers: json('labels on entries, best first, such as [{"name":"elite","top_percent":1}]'),
  partitions: number("spread a season's writes over this many writers"),
};
const FROM = choice(["next"], "wait for the next season, which a change to the ranking needs once there are scores");
const OVERVIEW = ["order", "operator", "ties", "decimals", "segments", "public", "schedule"];

const changes = (): Promise<typeof import("../board-changes.ts")> => import("../board-changes.ts");

export function addBoardCommands(program: Command): void {
  addBoards(program.command("boards").description("Create, change, list and delete boards"));
  addTemplates(program.command("templates").description("Have boards made on their first write"));
}

function addBoards(boards: Command): void {
  addCommand<BoardValues>(boards, {
    usage: "create <board>",
    summary: "Create a board; where a setting has choices, the first is the default",
    examples: ["boards create arena", "boards create laps --order asc --decimals 3 --every week --segments region"],
    fields: SETTINGS,
    run: async (run) => (await changes()).createBoard(run),
  });
  addCommand<BoardValues>(boards, {
    usage: "update <board>",
    summary: "Change some of a board's settings and keep the rest",
    examples: ["boards update arena --public", "boards update arena --operator sum --from next"],
    fields: {
      ...SETTINGS,
      private: toggle("stop being public"),
      unset: list("setting", "put these back to their defaults"),
      from: FROM,
      if_match: text("etag", "only if the board is still as `boards show` gave it"),
    },
    run: async (run) => (await changes()).updateBoard(run),
  });
  addCommand<ApplyValues>(boards, {
    usage: "apply <file>",
    summary: "Create and change boards and templates to match a YAML or JSON file",
    examples: ["boards apply boards.yaml --dry-run"],
    fields: { dry_run: toggle("show what would change, and change nothing"), from: FROM },
    run: async (run) => (await changes()).applyConfig(run),
  });
  addOperation(boards, {
    usage: "list",
    summary: "List boards",
    operation: "listBoards",
    query: { prefix: text("text", "names that start with this"), search: text("text", "names with this"), ...PAGE },
    columns: ["board", "current_season", ...OVERVIEW],
  });
  addOperation(boards, { usage: "show <board>", summary: "Show a board's settings", operation: "getBoard" });
  addOperation(boards, {
    usage: "display <board>",
    summary: "Show how to display its scores",
    operation: "showBoard",
    query: { season: text("season", "a past season of the board, by its id") },
  });
  addOperation(boards, {
    usage: "cancel-next <board>",
    summary: "Cancel the changes that wait for the next season",
    operation: "cancelNextSettings",
  });
  addOperation(boards, {
    usage: "delete <board>",
    summary: "Delete a board with all its seasons",
    operation: "deleteBoard",
    query: { confirm: text("board", "the name again, needed once the board has scores") },
  });
}

function addTemplates(templates: Command): void {
  addCommand<SettingsValues & { prefix: string }>(templates, {
    usage: "set <prefix>",
    summary: "Set the settings of new boards whose names start with a prefix",
    examples: ["templates set level- --order asc --decimals 3"],
    fields: SETTINGS,
    async run(run) {
      const body = (await changes()).settingsFrom(run.values);
      show(run, await run.client.call("putTemplate", { params: { prefix: run.values.prefix }, body }));
    },
  });
  addOperation(templates, {
    usage: "list",
    summary: "List templates",
    operation: "listTemplates",
    columns: ["prefix", ...OVERVIEW],
  });
  addOperation(templates, {
    usage: "delete <prefix>",
    summary: "Delete a template and keep its boards",
    operation: "deleteTemplate",
  });
}
