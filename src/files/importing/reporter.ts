/** Gives the user a message. Where one names a flag of the command line, the console names its own field instead. */
export type Tell = (message: string) => void;

/** Where an import says how it is going: a terminal, or a page. */
export interface Reporter {
  readonly tell: Tell;
  /** `share` runs from 0 to 1, and is absent if the source's size is not known. */
  readonly showProgress: (label: string, share?: number) => void;
  readonly clearProgress: () => void;
}
