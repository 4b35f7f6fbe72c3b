// The Curves page's chart, with its tools, scrubber and scores.
//
// While the pointer works, each change asks for the one step on show. Once it rests, a last
// message asks for every step, and the server saves the scene in the address.

import { Chart } from "./chart.js";
import { button, html, svg } from "./dom.js";
import { PointEditor } from "./editor.js";
import { exportButtons } from "./export.js";
import { Scrubber } from "./scrubber.js";

const REST_MS = 220;
const DASHES = { dash: "6 4", dot: "2 3", dashdot: "7 3 2 3", longdash: "11 4" };

export default class Curves {
  constructor(root, channel) {
    this.channel = channel;
    this.root = root;
    this.chart = new Chart(html("div", { class: "fs-chart", role: "img" }));
    this.errors = new Chart(html("div", { class: "fs-chart", "aria-hidden": true }));
    this.scrubber = new Scrubber(
      () => this.paint(),
      () => this.rest(),
    );
    this.headline = html("p", { class: "fs-headline" });
    this.measure = html("h2");
    this.scores = html("ul", { class: "fs-scores" });
    this.notes = html("div", { class: "fs-notes", role: "status" });
    this.hint = html("span", { class: "fs-hint" });
    this.take = button("plus", "Measure here", "Add this point", () => this.act("measure"));
    this.take.classList.add("fs-take");
    this.stage = html("div", { class: "fs-stage" }, this.chart.element, this.take);
    this.chart.element.addEventListener("painted", () => this.placeSuggestion());
    this.editor = new PointEditor(this.chart, {
      create: (point) => this.admit(point),
      onChange: (points) => this.edited(points),
      onRelease: () => this.unsaved && this.rest(),
      onSketch: (stroke) => (this.act("sketch", { stroke }), this.choose(false)),
    });
    this.progress = html(
      "div",
      { class: "fs-progress" },
      html("h2", {}, "Error by step"),
      html("div", { class: "fs-stage" }, this.errors.element),
    );
    root.append(
      this.headline,
      html(
        "div",
        { class: "fs-body" },
        html("div", { class: "fs-main" }, this.toolbar(), this.stage, this.scrubber.element),
        html("aside", {}, html("div", {}, this.measure, this.scores), this.progress, this.notes),
      ),
    );
    this.choose(false);
  }

  toolbar() {
    this.tools = {
      points: button("point", "Points", "Add, move and remove points", () => this.choose(false)),
      sketch: button("pen", "Sketch", "Draw your own curve", () => this.choose(true)),
      undo: button("undo", "Undo", "Undo the last change", () => this.act("undo")),
      clear: button("clear", "Clear", "Remove the points and the curve", () => this.act("clear")),
    };
    const save = exportButtons(this.chart, "fewsight-curves");
    return html("div", { class: "fs-toolbar" }, ...Object.values(this.tools), this.hint, save);
  }

  choose(sketching) {
    this.editor.sketching = sketching;
    this.tools.points.setAttribute("aria-pressed", !sketching);
    this.tools.sketch.setAttribute("aria-pressed", sketching);
    this.hint.textContent = sketching
      ? "Draw a curve from side to side"
      : "Click to add or remove, drag to move";
  }

  admit(point) {
    if (this.editor.points.length < this.data.limit) return point;
    this.showNotes([`The chart holds ${this.data.limit} points at most. Remove one first.`]);
    return null;
  }

  edited(points) {
    clearTimeout(this.resting);
    this.unsaved = true;
    this.scrubber.stop();
    this.channel.send({ action: "show", points, step: this.scrubber.step }, { live: true });
  }

  rest() {
    clearTimeout(this.resting);
    this.unsaved = true;
    // Waiting for the last answer keeps the heavier request from delaying its paint.
    const save = () => (this.channel.idle ? this.act("show", { step: this.scrubber.step }) : this.rest());
    this.resting = setTimeout(() => this.editor.gesture || save(), REST_MS);
  }

  act(action, details = {}) {
    clearTimeout(this.resting);
    this.unsaved = false;
    this.channel.send({ action, ...details });
  }

  update(data) {
    this.data = data;
    const settled = this.channel.idle && !this.unsaved && !this.editor.gesture;
    if (settled) this.editor.points = data.points;
    if (data.steps) {
      // The scrubber follows the server only when the viewer is not moving it.
      const follow = settled && !this.scrubber.timer && !this.scrubber.slider.matches(":active");
      this.scrubber.setSteps(data.steps, follow ? data.step : this.scrubber.step);
      this.scrubber.element.title = data.stepMeaning;
      this.progress.hidden = !data.errors;
      this.showNotes(data.notes);
    }
    this.tools.undo.disabled = !data.undoable;
    this.measure.textContent = data.measure.title;
    this.measure.title = data.measure.help;
    this.stage.style.setProperty("--panels", data.panels);
    this.paint();
    this.root.dataset.state = settled && data.steps ? "settled" : "live";
  }

  paint() {
    const { figure, errors, readings, learners } = this.data;
    const frame = figure.frames ? this.scrubber.frame : 0;
    const { headline, scores } = readings[frame];
    this.headline.textContent = headline;
    this.chart.element.setAttribute("aria-label", headline);
    this.scores.replaceChildren(...learners.map((learner, i) => scoreRow(learner, scores[i])));
    this.chart.draw(figure, frame);
    if (errors) this.errors.draw(errors, frame);
  }

  placeSuggestion() {
    const { suggestion } = this.data;
    this.take.hidden = !suggestion?.measurable;
    if (this.take.hidden) return;
    const panel = this.chart.panels()[suggestion.panel];
    const half = this.take.offsetWidth / 2;
    const [x] = panel.toPixel([suggestion.x, 0]);
    const left = Math.min(Math.max(x, panel.left + half), panel.left + panel.width - half);
    Object.assign(this.take.style, { left: `${left}px`, top: `${panel.top + 4}px` });
  }

  showNotes(notes) {
    this.notes.replaceChildren(...notes.map((note) => html("p", {}, note)));
  }

  destroy() {
    clearTimeout(this.resting);
    this.scrubber.stop();
    this.chart.destroy();
    this.errors.destroy();
  }
}

function scoreRow({ title, colour, dash, help }, { text, share, best }) {
  const line = svg("path", { d: "M0 5h24", stroke: colour, "stroke-dasharray": DASHES[dash] ?? "none" });
  return html(
    "li",
    { title: help, class: best ? "fs-best" : "", style: `--colour: ${colour}; --share: ${share}` },
    svg("svg", { viewBox: "0 0 24 10" }, line),
    html("span", {}, title),
    html("data", {}, text),
  );
}
