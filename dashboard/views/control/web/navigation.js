// A row of panels for each learner: its walks before adapting, and after each update.

import { clean, square } from "../../../ui/web/canvas.js";
import { label, named } from "../../../ui/web/classes.js";
import { html, svg } from "../../../ui/web/dom.js";
import { PointEditor } from "../../../live/web/editor.js";
import { values } from "../../../ui/web/packed.js";
import { NumberField } from "./number.js";
import { Control, screen } from "./control.js";

const rounded = (point) => point.map((number) => Number(number.toFixed(3)));

export default class Navigation extends Control {
  constructor(root, channel) {
    super(root, channel, "navigation");
    const surface = {
      element: this.panels,
      panels: () => this.screens?.map(({ canvas }) => square(canvas, this.panels, this.data.range)) ?? [],
    };
    this.editor = new PointEditor(surface, {
      create: (goal) => ((this.editor.points = []), goal), // there is only ever one
      handle: () => svg("g", { class: "fs-goal" }, svg("circle", { r: 7 }), svg("circle", { r: 7 })),
      onChange: ([goal]) => (goal ? this.drag(rounded(goal)) : this.showGoal(this.goal)),
      onRelease: () => this.release(),
    });
    const field = (name, axis) =>
      new NumberField(`Goal ${name}`, {
        range: () => this.data.range,
        step: 0.05,
        onChange: (value) => this.setGoal(this.goal.with(axis, value)),
        onRefuse: (why) => this.report(why),
      });
    this.fields = ["x", "y"].map(field);
    this.tools.append(html("b", {}, "Goal"), ...this.fields.map(({ element }) => element));
    this.advice = "Click any panel to move the goal, or drag it";
    this.scrubber.describe = (frame) => `Time ${frame} of ${this.data.horizon}`;
  }

  showGoal(goal) {
    this.editor.points = [goal];
    this.editor.draw();
    this.fields.forEach((field, axis) => field.show(goal[axis]));
  }

  /** Learners that take no updates have one panel each, in a last column. */
  build() {
    const { learners, stages } = this.data;
    const adapting = learners.filter((learner) => learner.stages.length > 1);
    const columns = adapting.length ? stages.length : 0;
    const cells = stages.slice(0, columns).map((title, stage) => place(label(title), 1, stage + 1));
    let [rows, others] = [0, 0];
    this.screens = learners.flatMap((learner, index) => {
      const adapts = adapting.includes(learner);
      const row = 2 * (adapts ? ++rows : ++others);
      const name = place(named(learner), row, adapts ? `1 / span ${columns}` : columns + 1);
      name.classList.toggle("fs-apart", !adapts);
      cells.push(name);
      return learner.stages.map((_, stage) => {
        const made = screen(`Walks of ${learner.title}${adapts ? `: ${stages[stage].toLowerCase()}` : ""}`);
        made.element.classList.toggle("fs-apart", !adapts);
        cells.push(place(made.element, row + 1, adapts ? stage + 1 : columns + 1));
        return { ...made, index, stage };
      });
    });
    this.panels.style.setProperty("--columns", columns + Math.sign(others));
    this.panels.style.setProperty("--rows", Math.max(rows, others, 2));
    this.panels.replaceChildren(...cells);
  }

  play({ learners, range, box, horizon }, time) {
    const ink = getComputedStyle(this.panels).color;
    for (const { canvas, index, stage } of this.screens) {
      const { pen, pixel } = clean(canvas, 0, range);
      Object.assign(pen, { strokeStyle: ink, globalAlpha: 0.22, lineWidth: pixel, lineJoin: "round" });
      pen.setLineDash([3 * pixel, 3 * pixel]);
      pen.strokeRect(box[0][0], box[1][0], box[0][1] - box[0][0], box[1][1] - box[1][0]);
      pen.setLineDash([]);
      const { colour, stages } = learners[index];
      const xy = (stages[stage].unpacked ??= values(stages[stage].walks));
      Object.assign(pen, { strokeStyle: colour, fillStyle: colour });
      for (let first = 0; first < xy.length; first += 2 * (horizon + 1)) {
        const last = first + 2 * time;
        pen.beginPath();
        for (let at = first; at <= last; at += 2) pen.lineTo(xy[at], xy[at + 1]);
        pen.globalAlpha = 0.3;
        pen.stroke();
        pen.beginPath();
        pen.arc(xy[last], xy[last + 1], 2.2 * pixel, 0, 2 * Math.PI);
        pen.globalAlpha = 1;
        pen.fill();
      }
    }
    this.editor.draw();
    for (const { score, index, stage } of this.screens) score.data = learners[index].stages[stage].score;
  }
}

function place(element, gridRow, gridColumn) {
  Object.assign(element.style, { gridRow, gridColumn });
  return element;
}
