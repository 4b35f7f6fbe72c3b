// Labelled points on a plane, with each learner's decision regions beside the others'.

import { LiveView } from "../../../live/web/live.js";
import { Chart } from "../../../ui/web/chart.js";
import { chip, label } from "../../../ui/web/classes.js";
import { button, html, svg } from "../../../ui/web/dom.js";
import { Regions } from "./regions.js";

export default class Plane extends LiveView {
  chosen = 0;
  regions = new Regions();
  accuracy = new Chart(html("div", { class: "fs-chart", "aria-hidden": true }));
  sentence = new Text();
  palette = html("div", { class: "fs-palette", role: "group", "aria-label": "Class of new points" });
  hint = html("span", { class: "fs-aside", role: "status" });
  legend = html("p", { class: "fs-aside" });
  measure = label("");
  tests = button("point", "Test points", "Score on new points of this task", () =>
    this.edit({ tested: !this.scene.tested }),
  );

  constructor(root, channel) {
    super(root, channel, "plane");
    const stage = html("div", { class: "fs-stage fs-framed" }, this.regions.element);
    this.editPoints(this.regions, { create: (xy) => this.admit(xy), handle: (point) => this.handle(point) });
    const clear = button("clear", "Clear", "Remove every point", () => this.edit({ points: [], tested: false }));
    root.append(
      html("p", { class: "fs-headline" }, this.sentence),
      html("div", { class: "fs-toolbar" }, this.palette, this.hint, this.tests, this.history, clear),
      stage,
      html(
        "div",
        { class: "fs-below" },
        html("div", {}, this.scrubber.element, this.legend),
        html("div", {}, this.measure, html("div", { class: "fs-stage" }, this.accuracy.element)),
      ),
    );
  }

  admit(xy) {
    if (this.editor.points.length < this.data.limit) return [...xy, this.chosen];
    this.report(`The plane holds ${this.data.limit} points. Remove one first.`);
    return null;
  }

  handle(point) {
    const { letter, colour, ink } = this.data.classes[point[2]];
    return svg("g", {}, svg("circle", { r: 9, fill: colour }), svg("text", { fill: ink }, letter));
  }

  report(problem) {
    this.hint.textContent = problem;
  }

  adopt({ classes, points, scene, measure, legend }) {
    if (this.palette.children.length !== classes.length) {
      const choice = (each, i) =>
        chip(each, "button", { "aria-label": `Add to ${each.name}`, title: each.name, onclick: () => this.choose(i) });
      this.palette.replaceChildren(...classes.map(choice));
      this.editor.forget();
      this.choose(0);
    }
    this.editor.points = points;
    this.tests.setAttribute("aria-pressed", scene.tested);
    this.hint.textContent = "Click to add or remove, drag to move";
    this.measure.textContent = measure;
    this.legend.textContent = legend;
  }

  choose(index) {
    this.chosen = index;
    [...this.palette.children].forEach((choice, i) => choice.setAttribute("aria-pressed", i === index));
  }

  draw(picture, frame) {
    this.regions.draw(picture, frame);
    this.sentence.data = picture.headlines[frame];
    this.accuracy.element.toggleAttribute("data-stale", !picture.accuracy);
    if (picture.accuracy) this.accuracy.draw(picture.accuracy, frame);
  }

  destroy() {
    super.destroy();
    this.regions.destroy();
    this.accuracy.destroy();
  }
}
