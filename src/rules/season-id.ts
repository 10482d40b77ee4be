/** A target is a season id, `{board}.{label}`, or a bare board name. */
export function boardOf(target: string): string {
  const dot = target.indexOf(".");
  return dot < 0 ? target : target.slice(0, dot);
}

export function labelOf(target: string): string | undefined {
  const dot = target.indexOf(".");
  return dot < 0 ? undefined : target.slice(dot + 1);
}
