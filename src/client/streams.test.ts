import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { END_LINE } from "../contract/end-line.ts";
import { beforeEndLine } from "./streams.ts";

async function* inChunks(whole: string, size: number) {
  for (let at = 0; at < whole.length; at += size) yield Buffer.from(whole.slice(at, at + size));
}

test.each(["", '{"e":1}\n{"metadata":{"end":true}}\n"AAAA"\n'])(
  "however it is split, %j comes out exactly, and fails if cut anywhere",
  async (lines) => {
    const sent = lines + END_LINE;
    for (let size = 1; size <= sent.length; size++) {
      expect(await text(beforeEndLine(inChunks(sent, size)))).toBe(lines);
      for (let length = 0; length < sent.length; length++) {
        await expect(text(beforeEndLine(inChunks(sent.slice(0, length), size)))).rejects.toThrow("cut off");
      }
    }
  },
);
