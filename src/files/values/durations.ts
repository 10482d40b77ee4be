const FRACTION = "(?:[.,](?<fraction>\\d+))?";
const unit = (name: string, spellings: string, fraction = ""): string =>
  `(?:(?<${name}>\\d{1,9})${fraction} ?(?:${spellings}),? ?)?`;

/** The ways to write a length of time. */
const FORMS = [
  // 3:45, 1:21.072, 2:03:45
  `(?:(?<h>\\d{1,6}):(?=[0-5]\\d:))?(?<m>\\d{1,6}):(?<s>[0-5]\\d)${FRACTION}`,
  // 1'21.072, 1'21"072, 4:00'04.690, 4h 00' 04''
  `(?:(?<h>\\d{1,6})(?::|h ?)(?=[0-5]\\d))?(?<m>\\d{1,6})['’′] ?(?<s>[0-5]\\d)(?:(?:[.,"”]|['’′]{2})(?<fraction>\\d+))?(?:["”]|['’′]{2})?`,
  // PT1M21.072S
  `P(?=.*\\d)${unit("d", "D")}(?:T${unit("h", "H")}${unit("m", "M")}${unit("s", "S", FRACTION)})?`,
  // 1h 02m 03s, 1m 22s 500ms. A lone 5m could be metres or millions.
  `(?=\\d)(?!\\d+ ?[dm]$)${unit("d", "d|days?")}${unit("h", "h|hrs?|hours?")}${unit("m", "m|mins?|minutes?")}${unit("s", "s|secs?|seconds?", FRACTION)}${unit("ms", "ms")}`,
].map((form) => new RegExp(`^${form}$`, "i"));

/** Reads a length of time as whole seconds and the digits after the point, so that no digit is lost. */
export function readDuration(text: string): { seconds: number; fraction: string } | undefined {
  for (const form of FORMS) {
    const parts = form.exec(text)?.groups;
    if (!parts) continue;
    const { d = 0, h = 0, m = 0, s = 0, ms, fraction = "" } = parts;
    const seconds = ((+d * 24 + +h) * 60 + +m) * 60 + +s;
    if (ms === undefined) return { seconds, fraction };
    if (fraction === "") return { seconds: seconds + Math.floor(+ms / 1000), fraction: ms.padStart(3, "0").slice(-3) };
  }
  return undefined;
}
