// The labelling page: play a clip, take a key, and move on once the label is on disk.

import { $, attempt, call, clock, drawBars, element, name, paint, percent, request } from "./page.js";
import { Player, outline } from "./player.js";
import { showProgress } from "./progress.js";

const CLASS_KEYS = "1234567890abcdefhijklopqtvwxyz"; // Every letter that is not a command.
const COMMAND_KEYS = { r: "replay", s: "skip", u: "undo", n: "new", g: "reveal", m: "save" };
const MILLISECONDS_BETWEEN_POLLS = 1000;

const player = new Player($("waveform"), $("audio"));

// This tab's clips, which outlast a reload: the one on show and those after it, and what to undo.
const tab = JSON.parse(sessionStorage.getItem("tab")) ?? { ahead: [], done: [] };
const remember = () => sessionStorage.setItem("tab", JSON.stringify(tab));

let current; // The clip on show.
let upcoming; // The promise of the one after it, with its sound.
let classes = [];
let isBusy = false;
let poll;

const say = (text) => ($("notice").textContent = text);

/** Run one change at a time, so that a hasty second key cannot label a clip unheard. */
async function change(action) {
  if (isBusy) return;
  $("desk").ariaBusy = isBusy = true;
  await attempt(action);
  $("desk").ariaBusy = isBusy = false;
}

/** Load the clip at a place in this tab's line, passing over any that are gone or unplayable. */
async function prepare(place) {
  for (;;) {
    const id = tab.ahead[place] ?? (await call("POST", "next", { held: tab.ahead })).id;
    if (id === null) return null;
    tab.ahead[place] = id;
    remember();
    try {
      const audio = request(`clips/${id}/audio`).then((response) => response.blob());
      const [clip, sound] = await Promise.all([call("GET", `clips/${id}`), audio.then(outline)]);
      return { ...clip, sound };
    } catch (error) {
      if (!error.status) throw error;
      if (error.status !== 404) $("problem").textContent = error.message;
      tab.ahead.splice(place, 1);
    }
  }
}

function present(clip) {
  current = clip;
  $("guess").replaceChildren();
  $("waveform").hidden = $("classes").hidden = !clip;
  for (const id of ["replay", "skip", "new", "reveal"]) $(id).disabled = !clip;
  $("undo").disabled = !tab.done.length;
  $("title").textContent = clip?.file ?? "Every clip has been labelled or skipped.";
  $("place").textContent = clip ? describe(clip) : "";
  $("desk").dataset.clip = clip?.id ?? "";
  if (!clip) return $("audio").pause();
  player.load(clip.sound);
  player.play().then((isHeard) => isHeard || say("Press R to listen."));
  upcoming = prepare(1).catch(() => null);
}

function describe({ start, end, speaker, channel }) {
  const parts = [`${clock(start)} – ${clock(end)}`];
  if (speaker !== null) parts.push(`speaker ${speaker}`);
  if (channel !== null) parts.push(`channel ${channel}`);
  return parts.join(" · ");
}

async function advance() {
  const next = await upcoming;
  tab.ahead.shift();
  remember();
  present(next ?? (await prepare(0)));
}

/** Give the clip on show a label, or skip it for null. */
async function answer(label) {
  if (!current) return;
  const { id } = current;
  try {
    const path = `clips/${id}/${label === null ? "skip" : "label"}`;
    const saved = await call("PUT", path, { label });
    tab.done.push({ id, label: saved.label });
    say(label === null ? "Skipped the last clip." : `Saved the last clip as “${saved.label}”.`);
  } catch (error) {
    if (![404, 409].includes(error.status)) throw error;
    $("problem").textContent = error.message;
  }
  await advance();
  refresh();
}

async function undo() {
  const { id, label } = tab.done.at(-1);
  try {
    await call("DELETE", `clips/${id}/${label === null ? "skip" : "label"}`, { label });
  } catch (error) {
    if ([404, 409].includes(error.status)) tab.done.pop();
    $("undo").disabled = !tab.done.length;
    throw error;
  }
  await upcoming;
  tab.done.pop();
  tab.ahead.unshift(id);
  say(label === null ? "Took back the skip." : `Took back “${label}”.`);
  present(await prepare(0));
  refresh();
}

async function reveal() {
  const { id } = current;
  const guess = await call("GET", `clips/${id}/guess`);
  if (id !== current?.id) return;
  if (!guess.length) say("There is no model to guess with yet.");
  const decorate = ({ label, share }) => ({ label, share, index: classes.indexOf(label), figure: percent(share) });
  drawBars($("guess"), guess.map(decorate));
}

function showClasses(labels) {
  $("first").hidden = labels.length > 0;
  if (JSON.stringify(labels) === JSON.stringify(classes)) return; // Keep the focus where it is.
  classes = labels;
  const buttons = classes.map((label, index) => {
    const key = CLASS_KEYS[index]?.toUpperCase();
    const properties = { ariaKeyShortcuts: key, onclick: () => change(() => answer(label)) };
    return paint(element("button", properties, key ? element("kbd", {}, key) : "", name(label)), index);
  });
  $("classes").replaceChildren(...buttons);
}

async function refresh() {
  const progress = await call("GET", "progress").catch(() => null);
  clearTimeout(poll);
  poll = setTimeout(refresh, MILLISECONDS_BETWEEN_POLLS);
  if (!progress) return;
  showClasses(progress.classes.map(({ label }) => label));
  showProgress(progress);
}

function showNaming(isShown) {
  $("naming").hidden = !isShown;
  $("naming").reset();
  $(isShown ? "class-name" : "new").focus();
}

$("replay").onclick = () => player.play();
$("skip").onclick = () => change(() => answer(null));
$("undo").onclick = () => change(undo);
$("new").onclick = () => showNaming(true);
$("cancel").onclick = () => showNaming(false);
$("reveal").onclick = () => attempt(reveal);
$("save").onclick = () =>
  attempt(async () => {
    say("Saving the model…");
    const { file } = await call("POST", "model").finally(() => say(""));
    say(`Saved the model to ${file}.`);
    refresh();
  });
$("naming").onsubmit = (event) => {
  event.preventDefault();
  const label = $("class-name").value;
  showNaming(false);
  change(() => answer(label));
};

addEventListener("keydown", (event) => {
  if (!$("naming").hidden) return event.key === "Escape" && showNaming(false);
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // Some layouts give digits only with Shift, and others have no Latin letters.
  const place = /^(?:Digit|Key)(.)$/.exec(event.code)?.[1];
  const key = (/^[a-z0-9]$/i.test(event.key) ? event.key : place)?.toLowerCase();
  const button = $(COMMAND_KEYS[key]) ?? $("classes").children[CLASS_KEYS.indexOf(key)];
  if (!button) return;
  event.preventDefault();
  button.click();
});

await change(async () => {
  await refresh();
  present(await prepare(0));
});
