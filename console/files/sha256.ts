/** Stands in for `node:crypto` in the readers that the console shares with the command line. */
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";

export function hash(_algorithm: "sha256", text: string, _encoding: "hex"): string {
  return bytesToHex(sha256(utf8ToBytes(text)));
}
