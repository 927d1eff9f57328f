// What every page needs: building elements, calling the server and showing trouble.

export const $ = (id) => document.getElementById(id);

/** Build an element. Strings among the children become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const name = (text) => element("span", { className: "name" }, text);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const row = (...cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));

/** Format seconds as m:ss.s, or h:mm:ss.s. */
export function clock(seconds) {
  const time = new Date(Math.round(seconds * 10) * 100).toISOString().slice(11, 21);
  return time.replace(/^(00:)?0?/, "");
}

/** Give an element the colour of the class at `index`. Names always go with colours. */
export function paint(node, index) {
  const colours = getComputedStyle(document.documentElement).getPropertyValue("--colours");
  node.style.setProperty("--colour", `var(--colour-${index % colours})`);
  return node;
}

/** Fill a `.bars` element from `{label, index, share, figure}` items. */
export function drawBars(container, items) {
  const cells = items.flatMap(({ label, index, share, figure }) => {
    const bar = paint(element("span", { className: "bar" }), index);
    bar.style.setProperty("--share", `${100 * share}%`);
    return [name(label), bar, element("span", { className: "figure" }, figure)];
  });
  container.replaceChildren(...cells);
}

/** Fetch from the server. A refusal is thrown, with its reason and `status`. */
export async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Is subtone still running?");
  });
  if (response.ok) return response;
  const { detail = response.statusText } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(detail), { status: response.status });
}

export async function call(method, path, data) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method, headers, body: JSON.stringify(data) })).json();
}

/** Run an action, and show why if it fails. */
export async function attempt(action) {
  $("problem").textContent = "";
  try {
    await action();
  } catch (error) {
    $("problem").textContent = error.message;
  }
}
