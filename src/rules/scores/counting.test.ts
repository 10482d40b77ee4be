import { expect, test } from "vitest";
import { random } from "../../../test/support/naive.ts";
import { foldEvent } from "./fold.ts";
import { refold } from "./refold.ts";
import { emptyStanding } from "./standing.ts";

const rulesWith = (counting, operator = "sum") =>
  ({
    columns: [{ name: "score", order: "desc", decimals: 0 }],
    operator,
    ties: "shared",
    segments: ["clan"],
    counting,
  }) as any;
const event = (id, time, score, extras?) =>
  ({ kind: "event", status: "applied", id, time, score: [score], extras }) as any;

test.each([
  [{ maxAttempts: 2 }, "best", 5],
  [{ bestOf: 2 }, "sum", 16],
  [{ maxAttempts: 3, bestOf: 2 }, "sum", 14],
])("%j on a %s board", (counting, operator, score) => {
  const events = [event("d", 4, 7), event("a", 1, 5), event("c", 3, 9), event("b", 2, 1)];
  expect(refold(rulesWith(counting, operator), events)).toMatchObject({ score: [score] });
});

test("an event that is folded alone gives the standing that its whole history does, and in order it nearly always can be", () => {
  let [inOrder, refolded] = [0, 0];
  for (let seed = 0; seed < 300; seed++) {
    const next = random(seed);
    const counting = [{ maxAttempts: 4 }, { bestOf: 3 }, { maxAttempts: 6, bestOf: 2 }, { windowDays: 1 }][seed % 4];
    const rules = rulesWith(counting, counting.bestOf ? "sum" : ["sum", "best", "latest"][next(3)]);
    const history: any[] = [];
    let standing: any = emptyStanding();
    for (let i = 0; i < 12; i++) {
      const time = seed % 8 < 4 ? i : next(6);
      history.push(event(`e${next(100)}-${i}`, time, next(9) - 2, { segments: { clan: [null, "x", "y"][next(3)] } }));
      const [folded, whole] = [foldEvent(rules, standing, history[i]), refold(rules, history)];
      if (folded !== "needs history") expect(folded).toEqual(whole);
      if (seed % 8 < 4) [inOrder, refolded] = [inOrder + 1, refolded + +(folded === "needs history")];
      standing = whole;
    }
  }
  expect(refolded).toBeLessThan(inOrder / 50);
});
