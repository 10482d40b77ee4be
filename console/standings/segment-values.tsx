import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { numberText } from "../format/numbers.ts";
import { type ConsoleRoute, go, hrefOf } from "../state/route.ts";
import { api } from "../state/session.ts";
import { usePages } from "../state/use-pages.ts";
import { Choice, Field } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Paged } from "../ui/pager.tsx";

interface SegmentValuesProps {
  readonly route: ConsoleRoute;
  readonly names: readonly string[];
}

/** The values of segments that may have millions: a page at a time, with a field for typing any one. */
export function SegmentValues({ route, names }: SegmentValuesProps): JSX.Element {
  const [name, setName] = useState(names[0]);
  const pages = usePages(
    (query, signal) => api().call("segmentValues", { params: { season: route.target, name }, query }, { signal }),
    [route.target, name],
  );
  const options = Object.fromEntries(names.map((one) => [one, one]));
  return (
    <div class="segment-values stack">
      <Form inline onSubmit={(values) => go({ ...route, segment: `${name}:${values.required("value")}` })}>
        <Choice label="Segment" name="name" options={options} initial={name} onChoose={setName} />
        <Field label="Value" name="value" required placeholder="Type one, or pick below" />
        <button type="submit">Show</button>
      </Form>
      <Paged pages={pages}>
        {({ values }) => (
          <nav class="segments" aria-label={`Values of ${name}`}>
            {values.map(({ value, players }) => {
              const segment = `${name}:${value}`;
              return (
                <a
                  key={value}
                  href={hrefOf({ ...route, segment })}
                  aria-current={segment === route.segment || undefined}
                >
                  <bdi>{value}</bdi> <span class="count">{numberText(players)}</span>
                </a>
              );
            })}
          </nav>
        )}
      </Paged>
    </div>
  );
}
