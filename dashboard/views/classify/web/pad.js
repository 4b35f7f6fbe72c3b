// A square to draw on. A drawing is a list of strokes, each a list of [x, y] from 0 to 1.

import { svg } from "../../../ui/web/dom.js";

const FINEST = 0.008;

const within = (value) => Math.round(1000 * Math.min(Math.max(value, 0), 1)) / 1000;

export class Pad {
  strokes = [];
  /** The pointer that is drawing, or null. */
  pointer = null;
  #ink = svg("path");

  /** `onPress()` comes before each stroke and `onLift(strokes)` after it. */
  constructor(name, { onPress, onLift }) {
    const lift = (event) => {
      if (event.pointerId !== this.pointer) return;
      this.pointer = null;
      onLift(this.strokes);
    };
    const onpointerdown = (event) => {
      if (event.button !== 0 || this.pointer !== null) return;
      onPress?.();
      this.show([...this.strokes, [this.#locate(event)]]);
      this.pointer = event.pointerId;
      this.element.setPointerCapture(event.pointerId);
    };
    const onpointermove = (event) => event.pointerId === this.pointer && this.#extend(this.#locate(event));
    this.element = svg(
      "svg",
      { class: "fs-pad", viewBox: "0 0 1 1", role: "img", "aria-label": name, onpointerdown, onpointermove },
      this.#ink,
    );
    this.element.onpointerup = this.element.onpointercancel = lift;
  }

  show(strokes) {
    this.strokes = strokes;
    // The first point comes twice, so that a tap shows as a dot.
    this.#ink.setAttribute("d", strokes.map((stroke) => `M${stroke[0]} ${stroke.join(" ")}`).join(""));
  }

  #extend([x, y]) {
    const stroke = this.strokes.at(-1);
    const [u, v] = stroke.at(-1);
    if (Math.hypot(x - u, y - v) >= FINEST) this.show(this.strokes.with(-1, [...stroke, [x, y]]));
  }

  #locate({ clientX, clientY }) {
    const { x, y, width, height } = this.element.getBoundingClientRect();
    return [within((clientX - x) / width), within((clientY - y) / height)];
  }
}
