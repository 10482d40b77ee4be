import type { JSX } from "preact";
import { go, route } from "../state/route.ts";
import { signIn } from "../state/session.ts";
import { Card } from "../ui/card.tsx";
import { Field } from "../ui/fields.tsx";
import { Form, type Values } from "../ui/form.tsx";

export function SignInCard(): JSX.Element {
  const hint = (
    <>
      Kept in this tab only. See <code>admin.key</code> in the data folder.
    </>
  );
  return (
    <Card title="Sign in">
      <Form onSubmit={submit}>
        <Field label="API key" name="key" type="password" required autocomplete="off" hint={hint} />
        <button type="submit" class="primary">
          Sign in
        </button>
      </Form>
    </Card>
  );
}

async function submit(values: Values): Promise<void> {
  await signIn(values.required("key").trim());
  if (route.value.view === "sign-in") go({ view: "boards" });
}
