// Shows the OpenAPI document. FastAPI's own pages would load their scripts from another site.

import { $, attempt, call, element, row } from "./page.js";

const code = (text) => element("code", {}, text);

function typeOf(schema) {
  if (schema.$ref) return schema.$ref.split("/").at(-1);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
  return schema.items ? `list of ${typeOf(schema.items)}` : schema.type;
}

function table(headings, rows) {
  if (!rows.length) return "";
  const head = element("tr", {}, ...headings.map((heading) => element("th", {}, heading)));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows));
}

function card(title, description = "", ...tables) {
  const heading = element("h2", {}, title);
  return element("section", { className: "card" }, heading, element("p", {}, description), ...tables);
}

function describeOperation(path, method, { description, parameters = [], requestBody, responses }) {
  const queries = parameters.map((one) => row(code(one.name), typeOf(one.schema), one.description));
  const bodies = Object.entries(requestBody?.content ?? {}).map(([type, { schema }]) =>
    row(code(type), schema.description),
  );
  const answers = Object.entries(responses).map(([status, { content, description }]) =>
    row(code(status), typeOf(content["application/json"].schema), description),
  );
  return card(
    `${method.toUpperCase()} ${path}`,
    description,
    table(["Query", "Type", "Meaning"], queries),
    table(["Body", "Meaning"], bodies),
    table(["Status", "Answer", "Meaning"], answers),
  );
}

function describeSchema([title, { description, properties }]) {
  const fields = Object.entries(properties).map(([field, schema]) =>
    row(code(field), typeOf(schema), schema.description ?? ""),
  );
  return card(title, description, table(["Field", "Type", "Meaning"], fields));
}

await attempt(async () => {
  const { paths, components } = await call("GET", "openapi.json");
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => describeOperation(path, method, operation)),
  );
  $("reference").append(...operations, ...Object.entries(components.schemas).map(describeSchema));
});
