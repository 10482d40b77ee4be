import { expect, test } from "vitest";
import { Tickets } from "./envelope.ts";

const secret = Buffer.alloc(32, 7);
const content = Buffer.from("a player's id");
const pair = () => [new Tickets(secret, "a"), new Tickets(secret, "b")];

test("a request and its answer arrive, and neither can be read or changed on the way", () => {
  const [a, b] = pair();
  const { ticket, body, envelope } = a.issue("b", content);
  expect(body.includes(content)).toBe(false);
  const opened = b.redeem(ticket, body.length)!;
  expect(opened.open("request", body)).toEqual(content);
  expect(envelope.open("answer", opened.seal("answer", content))).toEqual(content);
  expect(() => envelope.open("answer", body)).toThrow();
  expect(() => a.issue("b", content).envelope.open("answer", opened.seal("answer", content))).toThrow();
  body[0] ^= 1;
  expect(() => opened.open("request", body)).toThrow();
});

test("a ticket holds for one recipient, one secret and one length", () => {
  const [a, b] = pair();
  const { ticket, body } = a.issue("b", content);
  expect(new Tickets(secret, "c").redeem(ticket, body.length)).toBeUndefined();
  expect(new Tickets(Buffer.alloc(32), "b").redeem(ticket, body.length)).toBeUndefined();
  expect(b.redeem(ticket, body.length + 1)).toBeUndefined();
  expect(b.redeem(ticket.replace(".1.", ".2."), body.length)).toBeUndefined();
  expect(b.redeem("undefined", body.length)).toBeUndefined();
  expect(b.redeem(ticket, body.length)).toBeDefined();
});

test("tickets may overtake each other, and none is taken twice", () => {
  const [a, b] = pair();
  const issued = Array.from({ length: 5000 }, () => a.issue("b", content));
  const redeem = ({ ticket, body }) => b.redeem(ticket, body.length) !== undefined;
  expect([...issued.slice(0, 100).reverse(), ...issued.slice(100)].every(redeem)).toBe(true);
  expect(issued.some(redeem)).toBe(false);
});
