// The Train page's sentence, progress bar and three charts. They update in place, with no flicker.

import { Chart } from "../../../ui/web/chart.js";
import { html } from "../../../ui/web/dom.js";
import { swatch } from "../../../ui/web/swatch.js";

export default class Train {
  constructor(root) {
    this.root = root;
    this.headline = html("p", { class: "fs-headline" });
    this.bar = html("div", { class: "fs-bar", role: "progressbar", "aria-label": "Training" });
    this.legend = html("ul", { class: "fs-legend" });
    this.panels = [0, 1, 2].map(() => ({
      title: html("h2"),
      chart: new Chart(html("div", { class: "fs-chart", role: "img" })),
    }));
    const sections = this.panels.map(({ title, chart }) =>
      html("section", {}, title, html("div", { class: "fs-stage" }, chart.element)),
    );
    root.append(this.headline, this.bar, html("div", { class: "fs-body" }, ...sections), this.legend);
  }

  update({ headline, share, colour, legend, charts }) {
    this.headline.textContent = headline;
    this.bar.setAttribute("aria-valuenow", Math.round(100 * share));
    this.bar.style.setProperty("--share", share);
    this.bar.style.setProperty("--colour", colour);
    this.legend.replaceChildren(
      ...legend.map(({ title, color, dash }) => html("li", {}, swatch(color, dash), title)),
    );
    charts.forEach(({ title, help, figure }, index) => {
      const panel = this.panels[index];
      Object.assign(panel.title, { textContent: title, title: help });
      panel.chart.element.setAttribute("aria-label", title);
      panel.chart.draw(figure);
    });
  }

  destroy() {
    for (const { chart } of this.panels) chart.destroy();
  }
}
