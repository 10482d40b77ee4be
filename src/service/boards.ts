import { LIMITS } from "../contract/limits.ts";
import type { Answer } from "../contract/operations.ts";
import type { Engine } from "../engine/engine.ts";
import { deleteBoard, putBoard } from "../jobs/board-changes.ts";
import { mayTouch } from "../rules/access.ts";
import { scheduleProblem } from "../rules/calendar.ts";
import { endOf, type SeasonEntry } from "../rules/lifecycle.ts";
import { Refusal } from "../rules/refusal.ts";
import type { BoardSettings } from "../rules/settings.ts";
import { timeText } from "../rules/time.ts";
import type { Feature, Parts } from "./feature.ts";

export function boardFeature({ engine }: Parts): Feature {
  const { entries, templates } = engine.boards;
  const { catalog } = engine.context;
  return {
    handlers: {
      getBoard: ({ params }) => describeBoard(engine, params.board),
      async putBoard({ params, query, body }) {
        refuseBadSchedule(body);
        await putBoard(engine, params.board, body, query.from === "next");
        return describeBoard(engine, params.board);
      },
      async deleteBoard({ params: { board }, query: { confirm } }) {
        if (confirm !== undefined && confirm !== board) {
          throw new Refusal("confirmation_required", `confirm names ${confirm}, but the board is ${board}`);
        }
        await deleteBoard(engine, board, confirm === board);
        return { deleted: true };
      },
      async listBoards({ query: { prefix = "", search = "", cursor = "", limit } }, caller) {
        await catalog.refresh();
        const wanted = (name: string): boolean =>
          name > cursor &&
          name.startsWith(prefix) &&
          name.toLowerCase().includes(search.toLowerCase()) &&
          mayTouch(caller, name);
        const names = entries
          .values()
          .map((entry) => entry.name)
          .filter(wanted)
          .sort();
        const boards = await Promise.all(names.slice(0, limit).map((name) => describeBoard(engine, name)));
        return { boards, next_cursor: names.length > limit ? names[limit - 1] : null };
      },
      async listSeasons({ params, query: { cursor, limit } }) {
        await catalog.refresh();
        const board = await engine.boards.get(params.board);
        await board.current();
        const start = cursor === undefined ? 0 : board.seasons.findIndex((season) => season.seasonId === cursor) + 1;
        if (cursor !== undefined && start === 0)
          throw new Refusal("invalid_cursor", "the cursor names no season of this board");
        const page = board.seasons.slice(start, start + limit);
        return {
          seasons: page.map(seasonSummary),
          next_cursor: board.seasons.length > start + limit ? page[limit - 1].seasonId : null,
        };
      },
      async listTemplates() {
        await catalog.refresh();
        const all = [...templates.entries()].map(([prefix, settings]) => ({ prefix, ...settings }));
        return { templates: all.sort((a, b) => (a.prefix < b.prefix ? -1 : 1)) };
      },
      async putTemplate({ params: { prefix }, body }) {
        refuseBadSchedule(body);
        await catalog.refresh();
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

function refuseBadSchedule({ schedule }: BoardSettings): void {
  const problem = schedule && scheduleProblem(schedule);
  if (problem) throw new Refusal("invalid_request", `schedule: ${problem}`);
}

async function describeBoard(engine: Engine, name: string): Promise<Answer<"getBoard">> {
  const board = await engine.boards.get(name);
  const current = await board.current();
  const { settings, next } = board.entry;
  return { board: name, current_season: current?.season.seasonId ?? null, ...settings, next };
}

export function seasonSummary(season: SeasonEntry): Answer<"listSeasons">["seasons"][number] {
  const [startsAt, endsAt] = [season.startsAt, endOf(season)].map((time) => (time === null ? null : timeText(time)));
  return { season_id: season.seasonId, status: season.life.status, starts_at: startsAt, ends_at: endsAt };
}
