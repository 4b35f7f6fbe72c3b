// A slider over the steps of adaptation, with a play button. It runs wholly in the browser.

import { html, icon } from "./dom.js";

const PLAY_MS = 2600;
const SLOWEST_FRAME_MS = 600;

export class Scrubber {
  /** The label of a frame. Replace it where frames are not steps. */
  describe = (frame) => `Step ${this.steps[frame]} of ${this.steps.at(-1)}`;
  /** How long playing shows a frame, in milliseconds. */
  pace = () => Math.min(SLOWEST_FRAME_MS, PLAY_MS / this.steps.length);
  /** Whether the frames have come. Until they have, playing stays at its start. */
  ready = () => true;

  /** `onMove()` follows every change of frame; `onRest()` follows the last of a run of them. */
  constructor(onMove, onRest = () => {}) {
    Object.assign(this, { onMove, onRest, steps: [0], timer: null });
    this.toggle = html("button", { class: "fs-play", type: "button" });
    this.toggle.onclick = () => (this.timer ? this.#rest() : this.play());
    this.slider = html("input", { type: "range", max: 0, "aria-label": "Adaptation step" });
    this.slider.oninput = () => (this.stop(), this.#moved());
    this.slider.onchange = () => this.#rest();
    this.label = html("span", { class: "fs-step" });
    this.element = html("div", { class: "fs-scrubber" }, this.toggle, this.slider, this.label);
    this.stop();
  }

  /** The index of the frame on show. */
  get frame() {
    return Number(this.slider.value);
  }

  /** The step on show, or null at the end, so that the end is kept when steps are added. */
  get step() {
    return this.frame === this.steps.length - 1 ? null : this.steps[this.frame];
  }

  /** Whether it is playing, or under the viewer's finger. */
  get moving() {
    return Boolean(this.timer) || this.slider.matches(":active");
  }

  /** Set the step number of each frame, and go to `step` (null: the last). */
  setSteps(steps, step = this.step) {
    const frame = step === null ? -1 : steps.findIndex((other) => other >= step);
    this.steps = steps;
    this.slider.max = steps.length - 1;
    this.slider.value = frame < 0 ? steps.length - 1 : frame;
    this.toggle.disabled = this.slider.disabled = steps.length < 2;
    this.#relabel();
  }

  play() {
    if (this.step === null) this.slider.value = 0;
    this.#dress("pause", "Pause");
    let shown = this.ready();
    const advance = () => {
      // The first frame gets its full time on the screen, however late it came.
      if (!shown) return void (shown = this.ready());
      this.slider.stepUp();
      this.#moved();
      if (this.step === null) this.#rest();
    };
    this.timer = setInterval(advance, this.pace());
    this.#moved();
  }

  stop() {
    clearInterval(this.timer);
    this.timer = null;
    this.#dress("play", "Play");
  }

  #rest() {
    this.stop();
    this.onRest();
  }

  #moved() {
    this.#relabel();
    this.onMove();
  }

  #relabel() {
    this.label.textContent = this.describe(this.frame);
    this.slider.setAttribute("aria-valuetext", this.label.textContent);
    this.slider.style.setProperty("--done", `${(100 * this.frame) / (this.slider.max || 1)}%`);
  }

  #dress(name, label) {
    if (this.toggle.getAttribute("aria-label") === label) return; // a drag stops it on every move
    this.toggle.replaceChildren(icon(name));
    this.toggle.setAttribute("aria-label", label);
  }
}
