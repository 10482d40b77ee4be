import type { JSX } from "preact";
import { useState } from "preact/hooks";

export function DropZone({
  file,
  onFile,
}: {
  readonly file?: File;
  readonly onFile: (file: File) => void;
}): JSX.Element {
  const [isOver, setOver] = useState(false);
  function drag(event: DragEvent): void {
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop" && event.dataTransfer?.files[0]) onFile(event.dataTransfer.files[0]);
  }
  function choose({ currentTarget: input }: { currentTarget: HTMLInputElement }): void {
    if (input.files?.[0]) onFile(input.files[0]);
    // Otherwise choosing the same file again, after it has been corrected, would do nothing.
    input.value = "";
  }
  return (
    <label class="drop-zone" data-over={isOver} onDragOver={drag} onDragLeave={drag} onDrop={drag}>
      <input type="file" class="unseen" onChange={choose} />
      <strong>
        <bdi>{file?.name ?? "Drop a spreadsheet here, or choose one"}</bdi>
      </strong>
      <small>
        {file
          ? "Drop or choose another spreadsheet"
          : "Excel (.xlsx), CSV, TSV or JSON. Nothing is recorded until you press Import."}
      </small>
    </label>
  );
}
