import { expect, test } from "vitest";
import { applyPath, insist, useTwoNodes } from "../support/cluster.ts";
import { expectPaidOnce } from "../support/cluster-paying.ts";
import { admin, audit } from "../support/seasons.ts";
import { event } from "../support/server.ts";

const { nodes } = useTwoNodes();

test("two nodes fill each cohort exactly, before and after a rollover that results race, and pay each winner once", async () => {
  const league = { divisions: ["bronze", "silver"], size: 5, promote: 1, demote: 1 };
  const settings = {
    league,
    brackets: [{ name: "crown", max_rank: 1 }],
    prizes: [{ division: "bronze", amounts: [9, 4] }],
  };
  await nodes[0].board("cup", settings);
  const playAll = () =>
    Promise.all(
      Array.from({ length: 50 }, (_, i) =>
        insist(nodes[i % 2], "POST", applyPath("cup"), { events: [event(`p${i}`, i)] }),
      ),
    );
  const sizes = async (node, season) => {
    const counts = {};
    for (const { segments } of await node.entries(season))
      counts[segments?.cohort] = (counts[segments?.cohort] ?? 0) + 1;
    return counts;
  };
  const full = (division, count) =>
    Object.fromEntries(Array.from({ length: count }, (_, i) => [`${division}-${i + 1}`, 5]));
  await playAll();
  await insist(nodes[1], "POST", admin("cup.1", "/close"), { grace_seconds: 0.1 });
  await playAll();
  for (const node of nodes) {
    const expected = { ...full("bronze", 8), ...full("silver", 2) };
    await expect.poll(() => sizes(node, "cup.2"), { timeout: 30_000 }).toEqual(expected);
    expect(await sizes(node, "cup.1")).toEqual(full("bronze", 10));
    const best = await node.ok("GET", "/v1/seasons/cup/players/p49/league");
    expect(best).toMatchObject({ division: "silver", previous: { season_id: "cup.1", rank: 1, zone: "promote" } });
  }
  await expectPaidOnce(nodes, "cup.1", 1, settings);
  for (const season of ["cup.1", "cup.2"]) expect(await audit(nodes[1], season)).toMatchObject({ ok: true });
});
