// What the views of the Control page share: a goal that the viewer sets, panels that play what
// each learner did about it, and a chart beside them.
// A view fills `tools`, and has `showGoal(goal)`, `build()` and `play(picture, frame)`.

import { LiveView } from "../../../live/web/live.js";
import { Chart } from "../../../ui/web/chart.js";
import { assign, html } from "../../../ui/web/dom.js";

export class Control extends LiveView {
  sentence = new Text();
  tools = html("div", { class: "fs-tools" });
  hint = html("span", { class: "fs-aside", role: "status" });
  legend = html("p", { class: "fs-aside" });
  panels = html("div", { class: "fs-screens" });
  chart = new Chart(html("div", { class: "fs-chart", role: "img" }));
  advice = "";

  constructor(root, channel, name) {
    super(root, channel, name);
    root.classList.add("fs-control");
    this.scrubber.slider.setAttribute("aria-label", "Time");
    const stage = html("div", { class: "fs-stage" }, this.panels);
    const side = html("div", { class: "fs-side" }, html("div", { class: "fs-stage" }, this.chart.element), this.legend);
    root.append(
      html("p", { class: "fs-headline" }, this.sentence),
      html("div", { class: "fs-toolbar" }, this.tools, this.hint, this.history),
      html("div", { class: "fs-columns" }, html("div", {}, stage, this.scrubber.element), side),
    );
    this.observer = new ResizeObserver(() => this.picture && this.paint());
    this.observer.observe(this.panels);
  }

  /** Show a passing goal, in mid-drag. */
  drag(goal) {
    this.showGoal((this.goal = goal));
    this.preview({ goal });
  }

  setGoal(goal) {
    this.showGoal((this.goal = goal));
    this.edit({ goal });
  }

  report(problem) {
    this.hint.textContent = problem;
  }

  adopt(data) {
    const shape = JSON.stringify([data.scene.family, data.learners.map(({ title }) => title), data.stages]);
    if (shape !== this.shape) this.build();
    this.shape = shape;
    this.hint.textContent = this.advice;
    this.showGoal((this.goal = data.goal));
  }

  draw(picture, frame) {
    this.play(picture, frame);
    if (picture.chart.frames || picture !== this.described) this.chart.draw(picture.chart, frame);
    if (picture === this.described) return;
    this.described = picture;
    this.sentence.data = picture.headline;
    this.legend.textContent = picture.legend;
    assign(this.chart.element, "aria-label", picture.headline);
  }

  destroy() {
    super.destroy();
    this.observer.disconnect();
    this.chart.destroy();
  }
}

/** A canvas with a score in its corner. */
export function screen(label) {
  const [canvas, score] = [html("canvas", { role: "img", "aria-label": label }), new Text()];
  return { canvas, score, element: html("figure", {}, canvas, html("data", {}, score)) };
}
