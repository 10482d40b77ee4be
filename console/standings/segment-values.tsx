import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { numberText } from "../format/numbers.ts";
import { type ConsoleRoute, go, hrefOf } from "../state/route.ts";
import { usePages } from "../state/use-pages.ts";
import { Choice, Field } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Paged } from "../ui/pager.tsx";
import { FieldError } from "../ui/refusals.ts";
import { findValues, namedBy } from "./find-values.ts";

interface SegmentValuesProps {
  readonly route: ConsoleRoute;
  readonly names: readonly string[];
}

/** The values of segments that may have millions: a page at a time, narrowed by what is typed. */
export function SegmentValues({ route, names }: SegmentValuesProps): JSX.Element {
  const [name, setName] = useState(names[0]);
  const [typed, setTyped] = useState("");
  const params = { season: route.target, name };
  const pages = usePages((query, signal) => findValues(params, typed, query, signal), [route.target, name, typed]);

  async function show(text: string): Promise<void> {
    const { values } = await findValues(params, text, { limit: 2 });
    const match = values.length === 1 ? values[0] : namedBy(text, values);
    if (!match)
      throw new FieldError(
        "value",
        values.length > 0 ? "Several start so. Pick one below." : `Nobody has this ${name}.`,
      );
    go({ ...route, segment: `${name}:${match.value}` });
  }

  const options = Object.fromEntries(names.map((one) => [one, one]));
  return (
    <div class="segment-values stack">
      <Form inline onSubmit={(values) => show(values.required("value"))}>
        <Choice label="Segment" name="name" options={options} initial={name} onChoose={setName} />
        <Field
          label="Value"
          name="value"
          required
          placeholder="Type its start"
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <button type="submit">Show</button>
      </Form>
      <Paged pages={pages}>
        {({ values }) => (
          <nav class="segments" aria-label={`Values of ${name}`}>
            {values.length === 0 && <span class="note">No value starts so.</span>}
            {values.map(({ value, players }) => {
              const segment = `${name}:${value}`;
              return (
                <a
                  key={value}
                  dir="auto"
                  href={hrefOf({ ...route, segment })}
                  aria-current={segment === route.segment || undefined}
                >
                  {value} <span class="count">{numberText(players)}</span>
                </a>
              );
            })}
          </nav>
        )}
      </Paged>
    </div>
  );
}
