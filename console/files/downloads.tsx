import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { RankledgerError } from "../../src/client/index.ts";
import type { FileFormat } from "../../src/files/formats/write-file.ts";
import type { TableLayout } from "../../src/files/formats/write-table.ts";
import { sentence } from "../format/errors.ts";
import { Form } from "../ui/form.tsx";
import { withoutFlags } from "./flag-words.ts";
import { saveFile } from "./save-file.ts";

export type Writers = typeof import("./writers.ts");

interface DownloadsProps<Line> {
  /** What is downloaded, for the buttons' names: "rewards". */
  readonly what: string;
  /** The file's name, without an extension. */
  readonly name: string;
  readonly jsonLines: () => AsyncIterable<Uint8Array>;
  readonly layout: (writers: Writers) => TableLayout<Line> | Promise<TableLayout<Line>>;
}

const FORMATS: Partial<Record<FileFormat, string>> = { csv: "CSV", xlsx: "Excel", jsonl: "JSON Lines" };

/** A button for each format. The writers are loaded when one is pressed. */
export function Downloads<Line>({ what, name, jsonLines, layout }: DownloadsProps<Line>): JSX.Element {
  const chosen = useRef<FileFormat>("csv");
  async function download(): Promise<void> {
    const format = chosen.current;
    const writers = await import("./writers.ts");
    try {
      await saveFile(
        `${name}.${format}`,
        writers.writeFile(jsonLines(), format, () => layout(writers)),
      );
    } catch (error) {
      throw error instanceof RankledgerError ? error : new Error(sentence(withoutFlags((error as Error).message)));
    }
  }
  return (
    <Form inline onSubmit={download}>
      {Object.entries(FORMATS).map(([format, title]) => (
        <button
          key={format}
          type="submit"
          aria-label={`Download ${what} as ${title}`}
          onClick={() => {
            chosen.current = format as FileFormat;
          }}
        >
          {title}
        </button>
      ))}
    </Form>
  );
}
