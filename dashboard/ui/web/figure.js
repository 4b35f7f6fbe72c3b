// A chart that is only looked at. If its figure has frames, a scrubber moves through them.

import { Chart } from "./chart.js";
import { button, html } from "./dom.js";
import { exportButtons } from "./export.js";
import { Scrubber } from "./scrubber.js";

export default class Figure {
  constructor(root, channel) {
    this.chart = new Chart(html("div", { class: "fs-chart", role: "img" }));
    this.stage = html("div", { class: "fs-stage" }, this.chart.element);
    this.scrubber = new Scrubber(() => this.paint());
    this.scrubber.describe = (frame) => this.figure.frames?.[frame].name ?? "";
    const save = exportButtons(this.chart, "fewsight", () => {
      const step = this.figure.frames && this.scrubber.label.textContent;
      return { step, label: [this.description, step].filter(Boolean).join(" · "), key: this.caption };
    });
    this.pin = button("pin", "Pin", "Pin this chart for your report", () => channel.send({ pin: true }));
    this.csv = save.lastChild;
    save.prepend(this.pin);
    root.append(this.stage, html("div", { class: "fs-toolbar" }, this.scrubber.element, save));
  }

  update({ figure, description, caption, rows, control = "Step", frame = null, pinnable = false }) {
    Object.assign(this, { figure, description, caption });
    const { height, hovermode } = figure.layout;
    this.chart.config = { staticPlot: !hovermode, displayModeBar: false };
    this.stage.style.height = height ? `calc(${height}px * var(--zoom, 1))` : "";
    this.csv.hidden = !figure.data.some((trace) => trace.meta?.series);
    this.pin.hidden = !pinnable;
    this.chart.element.setAttribute("aria-label", description);
    this.stage.style.setProperty("--rows", rows);
    this.scrubber.element.hidden = !figure.frames;
    this.scrubber.slider.setAttribute("aria-label", control);
    this.scrubber.setSteps([...(figure.frames ?? [null]).keys()], frame);
    this.paint();
  }

  paint() {
    this.chart.draw(this.figure, this.scrubber.frame);
  }

  destroy() {
    this.scrubber.stop();
    this.chart.destroy();
  }
}
