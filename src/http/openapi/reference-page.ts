/** The OpenAPI document as one page, with no script and nothing to fetch. `html` escapes whatever is put into it. */
import { createHash } from "node:crypto";
import { html, raw } from "hono/html";
import type { Reply } from "../transport/exchange.ts";
import type { Content, DescribedOperation, OpenApiDocument } from "./document.ts";
import { type JsonSchema, referredName } from "./schemas.ts";

type Markup = ReturnType<typeof html>;
type Field = { readonly name: string; readonly required: boolean; readonly schema: JsonSchema };

const STYLE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { margin: 0 }
nav, main { padding: 0 1.5rem 2rem }
main { max-width: 60rem }
nav a { display: block; text-decoration: none }
section { border-top: 1px solid #8884; margin-top: 1.5rem }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .25rem 1rem .25rem 0; border-bottom: 1px solid #8882 }
pre { background: #8882; padding: .75rem; overflow: auto }
p code { overflow-wrap: anywhere }
@media (min-width: 60rem) {
  nav { position: fixed; top: 0; bottom: 0; width: 13rem; overflow: auto }
  main { margin-left: 16rem }
}`;
const STYLE_HASH = createHash("sha256").update(STYLE).digest("base64");

export function referenceReply(page: string): Reply {
  const headers = {
    "content-type": "text/html; charset=utf-8",
    "cache-control": "no-cache",
    "content-security-policy": `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; frame-ancestors 'none'`,
    "x-content-type-options": "nosniff",
  };
  return { status: 200, headers, body: page };
}

export function referencePage({ info, tags, paths, components }: OpenApiDocument): string {
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ line: `${method.toUpperCase()} ${path}`, operation })),
  );
  const groups = tags.map((tag) => ({
    ...tag,
    routes: routes.filter((route) => route.operation.tags[0] === tag.name),
  }));
  const link = ({ operationId }: DescribedOperation): Markup => html`<a href="#${operationId}">${operationId}</a>`;
  const types = Object.keys(components.schemas).sort();
  return `${html`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${info.title} API</title><style>${raw(STYLE)}</style>
<nav>${groups.map(({ name, routes }) => html`<h3>${name}</h3>${routes.map(({ operation }) => link(operation))}`)}</nav>
<main><h1>${info.title} ${info.version}</h1>
<p>Send a key or a token as <code>Authorization: Bearer …</code>. Every error is a <a href="#Problem">Problem</a>.
To generate a client, use <a href="openapi.json">openapi.json</a>.</p>
${groups.map(
  ({ name, description, routes }) =>
    html`<h2>${name}</h2><p>${description}</p>${routes.map(({ line, operation }) => operationSection(line, operation))}`,
)}
<h2>Types</h2>${types.map((name) => typeSection(name, components.schemas[name]))}</main></html>`}`;
}

function operationSection(line: string, operation: DescribedOperation): Markup {
  const { operationId, summary, description, parameters, requestBody, responses } = operation;
  const answers = Object.entries(responses).map(([status, answer]) =>
    "content" in answer ? bodyPart(`${status}. ${answer.description}`, answer.content) : "",
  );
  return html`<section id="${operationId}"><h3>${summary}</h3>
<p><code>${line}</code></p><p><code>${operationId}</code>. ${description}</p>
${fieldTable("parameter", parameters)}${requestBody && bodyPart("The request's body.", requestBody.content)}${answers}
</section>`;
}

function bodyPart(label: string, content: Content): Markup {
  const [{ schema, example }] = Object.values(content);
  return html`<p>${prose(label)} ${typeOf(schema)}</p><pre>${JSON.stringify(example, null, 2)}</pre>`;
}

function typeSection(name: string, schema: JsonSchema): Markup {
  const fields = Object.entries((schema.properties ?? {}) as Record<string, JsonSchema>).map(([key, field]) => ({
    name: key,
    required: schema.required?.includes(key) ?? false,
    schema: field,
  }));
  const body = schema.properties ? fieldTable("field", fields) : html`<p>${typeOf(schema)}</p>`;
  return html`<section id="${name}"><h3>${name}</h3>${body}</section>`;
}

function fieldTable(heading: string, fields: readonly Field[]): Markup {
  if (fields.length === 0) return html``;
  const rows = fields.map(({ name, required, schema }) => {
    const fallback = schema.default === undefined ? "" : ` By default \`${JSON.stringify(schema.default)}\`.`;
    return html`<tr><td><code>${name}</code><td>${typeOf(schema)}<td>${required ? "yes" : ""}
<td>${prose((schema.description ?? "") + fallback)}`;
  });
  return html`<table><tr><th>${heading}<th>type<th>required<th>meaning${rows}</table>`;
}

function typeOf(schema: JsonSchema): Markup {
  const name = referredName(schema);
  if (name) return html`<a href="#${name}">${name}</a>`;
  const members = schema.anyOf ?? schema.oneOf;
  if (members) return anyOf(members.map(typeOf));
  const values = schema.const === undefined ? schema.enum : [schema.const];
  if (values) return anyOf(values.map((value) => html`<code>${JSON.stringify(value)}</code>`));
  if (schema.items) return html`array of (${typeOf(schema.items as JsonSchema)})`;
  if (schema.format === "date-time") return html`time`;
  const range = schema.maximum === undefined ? "" : `, ${schema.minimum ?? "up"} to ${schema.maximum}`;
  return html`${[schema.type ?? "any JSON"].flat().join(" or ")}${range}`;
}

function anyOf(choices: Markup[]): Markup {
  return html`${choices.flatMap((choice, i) => (i === 0 ? [choice] : [" or ", choice]))}`;
}

/** Shows what a description has between backticks as code. */
function prose(text: string): Markup {
  return html`${text.split("`").map((part, i) => (i % 2 === 0 ? part : html`<code>${part}</code>`))}`;
}
