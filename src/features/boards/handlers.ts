import { LIMITS } from "../../contract/limits.ts";
import type { Answer } from "../../contract/operations.ts";
import { explain } from "../../contract/parse.ts";
import { boardSettings } from "../../contract/settings.ts";
import type { Board, Engine } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import { shownStatus } from "../../rules/seasons/board.ts";
import { changedSettings, planWith } from "../../rules/seasons/board-settings.ts";
import { endOf, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf, labelOf } from "../../rules/seasons/season-id.ts";
import { mergePatch, refuseAmbiguous, replacedNext, replacedNow } from "../../rules/seasons/settings-changes.ts";
import type { BoardSettings } from "../../rules/settings.ts";
import { timeText } from "../../rules/time.ts";
import type { Feature, Parts } from "../feature.ts";
import { changeBoard, deleteBoard, etagOf } from "./board-changes.ts";
import { BoardNames } from "./board-names.ts";

const WHILE_WAITING = "together with the change that waits for the next season, ";

export function boardFeature({ engine }: Parts): Feature {
  const { templates } = engine.boards;
  const boardNames = new BoardNames(engine);
  const { catalog } = engine.context;
  return {
    handlers: {
      getBoard: ({ params }) => describeBoard(engine, params.board),
      showBoard: async ({ params, query }) => showBoard(await engine.boards.get(params.board), query.season),

      async putBoard({ params, query, body, ifMatch }, caller) {
        const { board: _, current_season, etag, next, ...sent } = body;
        const settings = checked(sent);
        await changeBoard(engine, params.board, {
          create: settings,
          caller,
          ifMatch,
          edit(plan, { keptNext }) {
            if (query.from === "next") return replacedNext(plan, settings);
            // The present settings alone cancel what waits, unless they repeat the change that left it waiting.
            const cancels = next === undefined && !keptNext && changedSettings(plan.present, settings).length === 0;
            const { present, waiting } = replacedNow(plan, settings);
            return planWith(present, waiting && !cancels ? checked(waiting, WHILE_WAITING) : undefined);
          },
        });
        return describeBoard(engine, params.board);
      },

      async patchBoard({ params, query, body, ifMatch }, caller) {
        const { board: _, current_season, etag, next, ...patch } = body;
        await changeBoard(engine, params.board, {
          ifMatch,
          caller,
          edit: ({ present, waiting }) =>
            query.from === "next"
              ? planWith(present, checked(mergePatch(waiting ?? present, patch)))
              : planWith(
                  checked(mergePatch(present, patch)),
                  waiting && checked(mergePatch(waiting, patch), WHILE_WAITING),
                ),
        });
        return describeBoard(engine, params.board);
      },

      async cancelNextSettings({ params, ifMatch }, caller) {
        await changeBoard(engine, params.board, {
          ifMatch,
          caller,
          edit: ({ present }) => planWith(present, undefined),
        });
        return describeBoard(engine, params.board);
      },

      async deleteBoard({ params: { board }, query: { confirm }, ifMatch }) {
        if (confirm !== undefined && confirm !== board) {
          throw new Refusal("confirmation_required", `confirm names ${confirm}, but the board is ${board}`);
        }
        await deleteBoard(engine, board, confirm === board, ifMatch);
        return { deleted: true };
      },
      async listBoards({ query: { prefix = "", search = "", cursor = "", limit } }, caller) {
        await catalog.refresh();
        const names = boardNames.page(caller.boards ?? ["*"], { prefix, after: cursor, limit: limit + 1 }, (name) =>
          name.toLowerCase().includes(search.toLowerCase()),
        );
        const boards = await Promise.all(names.slice(0, limit).map((name) => describeBoard(engine, name)));
        return { boards, next_cursor: names.length > limit ? names[limit - 1] : null };
      },
      async listSeasons({ params, query: { cursor, limit } }) {
        await catalog.refresh();
        const board = await engine.boards.get(params.board);
        await board.current();
        const seasons = board.seasons.filter(({ life }) => !life.expired);
        const start = cursor === undefined ? 0 : seasons.findIndex((season) => season.seasonId === cursor) + 1;
        if (cursor !== undefined && start === 0)
          throw new Refusal("invalid_cursor", "the cursor names no season of this board");
        const page = seasons.slice(start, start + limit);
        return {
          seasons: page.map((season) => seasonSummary(board, season)),
          next_cursor: seasons.length > start + limit ? page[limit - 1].seasonId : null,
        };
      },
      async listTemplates() {
        await catalog.refresh();
        const all = [...templates.entries()].map(([prefix, settings]) => ({ prefix, ...settings }));
        return { templates: all.sort((a, b) => (a.prefix < b.prefix ? -1 : 1)) };
      },
      async putTemplate({ params: { prefix }, body }) {
        await catalog.refresh();
        if (body.series)
          throw new Refusal(
            "invalid_request",
            "series: a template cannot have one, since a series takes no first write",
          );
        refuseAmbiguous(body, [templates.get(prefix) ?? []].flat());
        if (!templates.get(prefix) && templates.size >= LIMITS.templates)
          throw new Refusal("conflict", `there are ${LIMITS.templates} templates, which is the limit`);
        await catalog.write([templates.change(prefix, body)]);
        return { prefix, ...body };
      },
      async deleteTemplate({ params: { prefix } }) {
        await catalog.refresh();
        if (!templates.get(prefix)) throw new Refusal("not_found", `there is no template for ${prefix}`);
        await catalog.write([templates.change(prefix, undefined)]);
        return { deleted: true };
      },
    },
  };
}

/** Whole settings, with their defaults, as they are stored. */
function checked(settings: unknown, context = ""): BoardSettings {
  const parsed = boardSettings.safeParse(settings);
  if (!parsed.success) throw new Refusal("invalid_request", context + explain(parsed.error, settings));
  return JSON.parse(JSON.stringify(parsed.data));
}

async function describeBoard(engine: Engine, name: string): Promise<Answer<"getBoard">> {
  const board = await engine.boards.get(name);
  const current = await board.current();
  const { present, waiting } = board.plan;
  return {
    board: name,
    current_season: current?.season.seasonId ?? null,
    ...present,
    next: waiting,
    etag: etagOf(board),
  };
}

/** As one season is shown, which may have ended under earlier settings. By default it is the one that the name reads. */
async function showBoard(board: Board, target = board.name): Promise<Answer<"showBoard">> {
  if (boardOf(target) !== board.name)
    throw new Refusal("invalid_request", `season: ${target} is not a season of ${board.name}`);
  const current = (await board.current())?.season;
  const season = target === board.name ? current : await board.resolve(labelOf(target));
  const settings = season ? board.settingsOf(season) : board.plan.present;
  const { order, operator, ties, decimals, display = "number", segments, tiers, league, series, best_of } = settings;
  const columns = settings.columns?.map((column) => ({ ...column, display: column.display ?? "number" }));
  const teams = settings.teams && { ...settings.teams, brackets: undefined };
  const shown = { order, operator, ties, decimals, display, columns, segments, tiers, teams, league, series, best_of };
  return { board: board.name, current_season: current?.seasonId ?? null, ...shown };
}

export function seasonSummary(board: Board, season: SeasonEntry): Answer<"listSeasons">["seasons"][number] {
  const [startsAt, endsAt] = [season.startsAt, endOf(season)].map((time) => (time === null ? null : timeText(time)));
  const status = shownStatus(board.seasons, season, board.context.clock());
  return { season_id: season.seasonId, status, starts_at: startsAt, ends_at: endsAt };
}
