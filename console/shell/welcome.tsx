import type { JSX } from "preact";
import { BOARD_PATTERN } from "../format/season-id.ts";
import { FirstScore } from "../standings/first-score.tsx";
import { go } from "../state/route.ts";
import { Card } from "../ui/card.tsx";
import { Field } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Page } from "../ui/page.tsx";
import { SignInCard } from "./sign-in-card.tsx";

export function Welcome(): JSX.Element {
  return (
    <div class="welcome">
      <Page title="Every rank, exact and live">
        <div class="split even">
          <SignInCard />
          <Card title="Open a public board">
            <Form onSubmit={(values) => go({ view: "standings", target: values.required("board") })}>
              <Field label="Board" name="board" required pattern={BOARD_PATTERN} hint="A public board needs no key." />
              <button type="submit">Open</button>
            </Form>
          </Card>
        </div>
        <Card title="Record a first score">
          <FirstScore />
          <p class="note">
            Or run <code>npx rankledger demo</code> and reload this page, to watch simulated players compete.
          </p>
        </Card>
      </Page>
    </div>
  );
}
