// A field for one number. What it cannot take is refused in place, and never changed into another.

import { html } from "../../../ui/web/dom.js";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)$/;

export class NumberField {
  #shown = "";
  // Not type=number, from which a browser drops a typed comma, so that 1,5 becomes 15.
  element = html("input", { type: "text" });

  /** `range()` gives the lowest and the highest number. `onRefuse(why)` follows any other entry. */
  constructor(name, { range, step, onChange, onRefuse }) {
    const { element } = this;
    element.setAttribute("aria-label", name);
    const take = (value) => {
      const [low, high] = range();
      const sound = value >= low && value <= high;
      element.setAttribute("aria-invalid", !sound);
      if (!sound) return onRefuse(`${name} must be a number from ${low} to ${high}, such as 0.25.`);
      element.value = this.#shown = String(value);
      onChange(value);
    };
    element.onchange = () => {
      const text = element.value.trim().replace("−", "-").replace(",", ".");
      take(NUMBER.test(text) ? Number(text) : NaN);
    };
    element.onkeydown = (event) => {
      const way = { ArrowUp: 1, ArrowDown: -1 }[event.key];
      if (way) take(Number((Number(this.#shown) + way * step).toFixed(4)));
    };
  }

  /** Show a new value, unless the viewer is typing. The same value leaves their selection alone. */
  show(value) {
    const typing = document.activeElement === this.element && this.element.value !== this.#shown;
    if (String(value) === this.#shown) return;
    this.#shown = String(value);
    if (typing) return;
    this.element.value = this.#shown;
    this.element.removeAttribute("aria-invalid");
  }
}
