/** Hands a file to the browser once it is whole, so that a download which is cut off saves nothing. */
export async function saveFile(name: string, chunks: AsyncIterable<string | Uint8Array>): Promise<void> {
  const parts: Blob[] = [];
  for await (const chunk of chunks) parts.push(new Blob([chunk as BlobPart]));
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
