import type { JSX } from "preact";

const TONES: Readonly<Record<string, string>> = {
  open: "good",
  applied: "good",
  approved: "good",
  public: "good",
  promoted: "good",
  closing: "warning",
  late: "warning",
  held: "warning",
  overtaken: "warning",
  upcoming: "cool",
  frozen: "cool",
  final: "accent",
  current: "accent",
  ban: "bad",
  banned: "bad",
  void: "bad",
  voided: "bad",
  demoted: "bad",
  rejected: "bad",
};

export function toneOf(word: string): string | undefined {
  return TONES[word.toLowerCase()];
}

/** A status or another of the service's fixed words, in the colour that it has everywhere. */
export function Tag({ word }: { readonly word: string }): JSX.Element {
  return (
    <span class="tag" data-tone={toneOf(word)}>
      {word}
    </span>
  );
}
