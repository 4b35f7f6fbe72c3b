// The Curves page's chart, with its tools, scrubber and scores.

import { LiveView } from "../../../live/web/live.js";
import { Chart } from "../../../ui/web/chart.js";
import { button, html } from "../../../ui/web/dom.js";
import { exportButtons } from "../../../ui/web/export.js";
import { swatch } from "../../../ui/web/swatch.js";

const READING_MS = 250;

export default class Curves extends LiveView {
  constructor(root, channel, name = "curves") {
    super(root, channel, name);
    this.chart = new Chart(html("div", { class: "fs-chart", role: "img" }));
    this.errors = new Chart(html("div", { class: "fs-chart", "aria-hidden": true }));
    this.headline = html("p", { class: "fs-headline" });
    this.measure = html("h2");
    this.scores = html("ul", {
      class: "fs-scores",
      onpointerover: ({ target }) => this.chart.highlight(target.closest("li")?.dataset.title ?? null),
      onpointerleave: () => this.chart.highlight(null),
    });
    this.notes = html("div", { class: "fs-notes", role: "status" });
    this.key = html("p", { class: "fs-key" });
    this.hint = html("span", { class: "fs-hint" });
    this.take = button("plus", "Measure here", "Add this point", () => {
      this.take.hidden = true; // until the next place is known
      this.act("measure", { x: this.picture.suggestion.x });
    });
    this.take.classList.add("fs-take");
    this.stage = html("div", { class: "fs-stage fs-framed" }, this.chart.element, this.take);
    this.chart.element.addEventListener("painted", () => this.placeSuggestion());
    this.editPoints(this.chart, {
      create: (point) => this.admit(point),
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
        html("aside", {}, html("div", {}, this.measure, this.scores), this.notes, this.progress, this.key),
      ),
    );
    this.choose(false);
  }

  toolbar() {
    this.tools = {
      points: button("point", "Points", "Add, move and remove points", () => this.choose(false)),
      sketch: button("pen", "Sketch", "Draw your own curve", () => this.choose(true)),
      suggest: button("target", "Where next?", "Mark where a learner is least sure", () =>
        this.edit({ suggest: !this.scene.suggest }),
      ),
      history: this.history,
      clear: button("clear", "Clear", "Remove the points and the curve", () => this.act("clear")),
    };
    const save = exportButtons(this.chart, "fewsight-curves", () => ({
      step: this.scrubber.steps[this.scrubber.frame],
      label: this.scrubber.label.textContent,
      key: this.data.key,
    }));
    return html("div", { class: "fs-toolbar" }, ...Object.values(this.tools), this.hint, save);
  }

  choose(sketching) {
    this.editor.sketching = sketching;
    this.tools.points.setAttribute("aria-pressed", !sketching);
    this.tools.sketch.setAttribute("aria-pressed", sketching);
    this.hint.textContent = sketching
      ? "Draw a curve from side to side"
      : "Click to add or remove; drag to move";
  }

  admit(point) {
    if (this.editor.points.length < this.data.limit) return point;
    this.report(`The chart holds ${this.data.limit} points at most. Remove one first.`);
    return null;
  }

  report(problem) {
    this.showNotes([problem]);
  }

  adopt(data) {
    this.scrubber.element.title = data.stepMeaning;
    this.editor.points = data.points;
    this.tools.suggest.disabled = !data.guided;
    this.tools.suggest.setAttribute("aria-pressed", Boolean(data.scene.suggest));
    this.key.textContent = data.key;
    this.progress.hidden = !data.errors;
    this.measure.textContent = data.measure.title;
    this.measure.title = data.measure.help;
    this.stage.style.setProperty("--panels", data.panels);
    this.showNotes(data.notes);
  }

  draw({ figure, errors, readings, learners, detail }, frame) {
    const { headline, scores } = readings[frame];
    this.chart.draw(figure, frame, { passing: detail === "step" });
    this.errors.element.toggleAttribute("data-stale", detail === "step");
    if (errors) this.errors.draw(errors, frame);
    // Laying out text on every frame would slow a drag, and nobody can read that fast.
    const wait = this.held ? this.written + READING_MS - performance.now() : 0;
    clearTimeout(this.writing);
    const write = () => this.write(headline, learners, scores);
    if (wait > 0) this.writing = setTimeout(write, wait);
    else write();
  }

  write(headline, learners, scores) {
    this.written = performance.now();
    this.headline.textContent = headline;
    this.chart.element.setAttribute("aria-label", headline);
    this.scores.replaceChildren(...learners.map((learner, i) => scoreRow(learner, scores[i])));
  }

  placeSuggestion() {
    const { suggestion } = this.picture;
    this.take.toggleAttribute("hidden", !suggestion?.measurable);
    if (this.take.hidden) return;
    this.take.title = suggestion.help;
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
    super.destroy();
    clearTimeout(this.writing);
    this.chart.destroy();
    this.errors.destroy();
  }
}

function scoreRow({ title, colour, dash, help }, { text, share, best }) {
  return html(
    "li",
    {
      title: help,
      "data-title": title,
      class: best ? "fs-best" : "",
      style: `--colour: ${colour}; --share: ${share}`,
    },
    swatch(colour, dash),
    html("span", {}, title),
    html("data", {}, text),
  );
}
