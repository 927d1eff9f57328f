// A waveform that plays its audio, shows how far it has come, and seeks on a click.

const BARS = 220;
const DRAWING_RATE = 8000; // Enough for an outline, and an hour still fits in memory.
const SVG = "http://www.w3.org/2000/svg";

/** Measure audio for `Player.load`. A format that the browser lacks gets a flat line. */
export async function outline(blob) {
  const context = new OfflineAudioContext(1, 1, DRAWING_RATE);
  const sound = await context.decodeAudioData(await blob.arrayBuffer()).catch(() => null);
  const peaks = new Float32Array(BARS);
  for (let channel = 0; channel < sound?.numberOfChannels; channel++) {
    const samples = sound.getChannelData(channel);
    for (let at = 0; at < samples.length; at++) {
      const bar = Math.floor((at * BARS) / samples.length);
      peaks[bar] = Math.max(peaks[bar], Math.abs(samples[at]));
    }
  }
  return { blob, peaks, seconds: sound?.duration };
}

function draw(peaks) {
  const loudest = Math.max(...peaks) || 1;
  const bars = Array.from(peaks, (peak, at) => {
    const height = Math.max(0.8, (88 * peak) / loudest);
    return `M${at + 0.15} ${50 - height / 2}h0.7v${height}h-0.7z`;
  });
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", `0 0 ${BARS} 100`);
  picture.setAttribute("preserveAspectRatio", "none");
  picture.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", bars.join(""));
  return picture;
}

export class Player {
  #view;
  #seconds = 1;
  #until = Infinity;
  #frame;

  constructor(view, audio) {
    this.#view = view;
    this.audio = audio;
    audio.addEventListener("play", () => this.#follow());
    view.addEventListener("click", ({ clientX }) => {
      const { left, width } = view.getBoundingClientRect();
      this.play(((clientX - left) / width) * this.#seconds);
    });
  }

  load({ blob, peaks, seconds }) {
    URL.revokeObjectURL(this.audio.src);
    this.audio.src = URL.createObjectURL(blob);
    this.#seconds = seconds;
    this.#view.style.setProperty("--played", "0%");
    this.#view.replaceChildren(draw(peaks), draw(peaks));
  }

  /** Resolves to false if the browser wants a key press before it makes a sound. */
  async play(from = 0, until = Infinity) {
    this.#until = until;
    this.audio.currentTime = from;
    const refusal = await this.audio.play().catch((error) => error.name);
    return refusal !== "NotAllowedError";
  }

  #follow() {
    const { currentTime, paused } = this.audio;
    if (currentTime >= this.#until) this.audio.pause();
    this.#view.style.setProperty("--played", `${(100 * currentTime) / this.#seconds}%`);
    cancelAnimationFrame(this.#frame);
    if (!paused) this.#frame = requestAnimationFrame(() => this.#follow());
  }
}
