import { MessageChannel } from "node:worker_threads";
import { expect, test } from "vitest";
import { packWrites } from "./packing.ts";
import { Parking } from "./parking.ts";

test("batches are collected by id, in any order", () => {
  const { port1, port2 } = new MessageChannel();
  const [sender, receiver] = [new Parking(port1), new Parking(port2)];
  for (const id of [1, 2, 3, 4]) sender.park(id, packWrites([{ target: `board-${id}`, events: [] }]));
  const order = [1, 4, 3, 2];
  expect(order.map((id) => receiver.collect(id).targets)).toEqual(order.map((id) => [`board-${id}`]));
  port1.close();
});
