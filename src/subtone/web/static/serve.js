// The prediction page: send a file or a recording, and show the classes along it.

import { $, attempt, call, clock, drawBars, element, name, paint, percent, request, row } from "./page.js";
import { Player, outline } from "./player.js";

const AXIS_MARKS = 5;
const UTTERANCE_SECONDS = 10;

const player = new Player($("waveform"), $("audio"));
const invitation = $("notice").textContent;
let classes = [];
let latest; // An answer about any earlier file is dropped.
let recorder;

const span = ({ start, end }) => `${clock(start)} – ${clock(end)}`;

function tag(label) {
  const swatch = paint(element("span", { className: "swatch" }), classes.indexOf(label));
  return element("span", { className: "tag" }, swatch, name(label));
}

function drawClassBars(container, shareOf) {
  const items = classes.map((label, index) => ({ label, index, share: shareOf(label) }));
  drawBars(container, items.map((item) => ({ ...item, figure: percent(item.share) })));
}

async function predict(file) {
  latest = file;
  $("result").hidden = true;
  $("audio").pause();
  $("notice").textContent = `Listening to ${file.name}…`;
  try {
    const query = new URLSearchParams({ name: file.name });
    if ($("cut").checked) query.set("utterances", UTTERANCE_SECONDS);
    const response = await request(`predict?${query}`, { method: "POST", body: file });
    const [rows, sound] = await Promise.all([response.json(), outline(file)]);
    if (file === latest) show(file.name, rows, sound);
  } finally {
    if (file === latest) $("notice").textContent = invitation;
  }
}

function show(title, rows, sound) {
  const seconds = sound.seconds ?? rows.at(-1).end;
  const stretches = rows.map((row) => ({ ...row, start: row.start ?? 0, end: row.end ?? seconds }));
  player.load({ ...sound, seconds });
  $("title").textContent = title;
  $("play").textContent = sound.seconds ? "Play" : "This browser cannot play it";
  $("play").disabled = !sound.seconds;
  const marks = Array.from({ length: AXIS_MARKS }, (_, at) => (at * seconds) / (AXIS_MARKS - 1));
  $("axis").replaceChildren(...marks.map((mark) => element("span", {}, clock(mark))));
  $("timeline").replaceChildren(...stretches.map((stretch, at) => block(stretch, at, seconds)));
  $("rows").replaceChildren(...stretches.map(tableRow));

  const spoken = stretches.filter(({ label }) => label !== null);
  const length = (some) => some.reduce((sum, { start, end }) => sum + end - start, 0);
  const shareOf = (label) => length(spoken.filter((one) => one.label === label)) / length(spoken);
  $("details").hidden = !spoken.length;
  drawClassBars($("shares"), shareOf);
  select(stretches[0], 0);
  $("result").hidden = false;
}

function block(stretch, at, seconds) {
  const { start, end, label, status } = stretch;
  const properties = { className: "stretch", title: label ?? status, onclick: () => hear(stretch, at) };
  const node = element("span", properties, label ?? status);
  node.style.left = `${(100 * start) / seconds}%`;
  node.style.width = `${(100 * (end - start)) / seconds}%`;
  return label === null ? node : paint(node, classes.indexOf(label));
}

function tableRow(stretch, at) {
  const { label, status, confidence, reason } = stretch;
  return row(
    element("button", { onclick: () => hear(stretch, at) }, span(stretch)),
    label === null ? status : tag(label),
    confidence === null ? "" : percent(confidence),
    element("span", { className: "faint" }, reason ?? ""),
  );
}

function select(stretch, at) {
  for (const list of [$("timeline"), $("rows")]) {
    list.querySelector(".selected")?.classList.remove("selected");
    list.children[at].classList.add("selected");
  }
  $("selected").textContent = span(stretch);
  drawClassBars($("probabilities"), (label) => stretch[`p_${label}`] ?? 0);
}

function hear(stretch, at) {
  select(stretch, at);
  player.play(stretch.start, stretch.end);
}

async function toggleRecording() {
  if (recorder?.state === "recording") return recorder.stop();
  if (!navigator.mediaDevices) {
    throw new Error("Browsers offer the microphone only on localhost or over HTTPS.");
  }
  // A browser's voice processing would flatten the very cues that the model listens for.
  const audio = { autoGainControl: false, echoCancellation: false, noiseSuppression: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(`The microphone cannot be used: ${error.message}.`);
  });
  const showRecording = (on) => {
    $("record").classList.toggle("recording", on);
    $("record").textContent = on ? "Stop recording" : "Use the microphone";
  };
  recorder = new MediaRecorder(stream);
  recorder.ondataavailable = ({ data }) => {
    stream.getTracks().forEach((track) => track.stop());
    showRecording(false);
    attempt(() => predict(new File([data], "Microphone")));
  };
  recorder.start();
  showRecording(true);
}

function take([file]) {
  if (file) attempt(() => predict(file));
}

$("choose").onclick = () => $("file").click();
$("file").onchange = ({ target }) => {
  take(target.files);
  target.value = ""; // So that choosing the same file again counts as a change.
};
$("cut").onchange = () => take([latest]);
$("record").onclick = () => attempt(toggleRecording);
$("play").onclick = () => {
  const { paused, ended, currentTime } = $("audio");
  if (paused) player.play(ended ? 0 : currentTime);
  else $("audio").pause();
};
$("audio").onplay = () => ($("play").textContent = "Pause");
$("audio").onpause = () => ($("play").textContent = "Play");
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") take(event.dataTransfer.files);
  });
}

await attempt(async () => {
  ({ classes } = await call("GET", "model"));
  $("classes").replaceChildren(...classes.map(tag));
});
