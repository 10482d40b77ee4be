/** Reads on to the first page that has rows, in a list whose pages may be empty before its end. */
export async function filledPage<Page extends { next_cursor: string | null }>(
  pages: AsyncIterable<Page>,
  rowsOf: (page: Page) => readonly unknown[],
): Promise<Page> {
  let last: Page | undefined;
  for await (last of pages) if (rowsOf(last).length > 0) break;
  return last as Page;
}
