// Each learner's body before and after adapting, drawn from the positions of its limbs.

import { clean } from "../../../ui/web/canvas.js";
import { label, named } from "../../../ui/web/classes.js";
import { button, html } from "../../../ui/web/dom.js";
import { values } from "../../../ui/web/packed.js";
import { Control, screen } from "./control.js";

const HEIGHTS = [-0.3, 1.55];

export default class Locomotion extends Control {
  constructor(root, channel) {
    super(root, channel, "locomotion");
    this.ways = [-1, 1].map((way) => {
      const [icon, name] = way < 0 ? ["left", "Backward"] : ["right", "Forward"];
      return button(icon, name, `Reward running ${name.toLowerCase()}`, () => this.setGoal([way]));
    });
    this.asked = html("b");
    this.slider = html("input", { type: "range", step: 0.05, "aria-label": "Asked speed" });
    this.slider.oninput = () => this.showGoal([Number(this.slider.value)]);
    this.slider.onchange = () => this.setGoal([Number(this.slider.value)]);
    this.speed = html("label", { class: "fs-slider" }, html("span", {}, "Asked speed ", this.asked), this.slider);
    this.scrubber.describe = (frame) => `${((frame / this.data.between) * this.data.seconds).toFixed(1)} s`;
    this.scrubber.pace = () => (1000 * this.data.seconds) / this.data.between;
  }

  showGoal([goal]) {
    this.ways.forEach((way, index) => way.setAttribute("aria-pressed", goal > 0 === index > 0));
    this.slider.value = goal;
    this.slider.style.setProperty("--done", `${(100 * goal) / this.slider.max}%`);
    this.asked.textContent = `${goal.toFixed(2)} m/s`;
  }

  /** A new scene plays by itself, unless its link is to one moment. */
  update(data) {
    const before = JSON.stringify({ ...this.data?.scene, step: null });
    super.update(data);
    const fresh = this.data === data && data.scene.step === null && JSON.stringify(data.scene) !== before;
    if (!fresh || matchMedia("(prefers-reduced-motion)").matches) return;
    this.scrubber.stop();
    this.scrubber.setSteps(data.steps, 0);
    this.scrubber.play();
  }

  build() {
    const { learners, stages, directed, speeds } = this.data;
    [this.slider.min, this.slider.max] = speeds;
    this.tools.replaceChildren(...(directed ? [html("b", {}, "Reward running"), ...this.ways] : [this.speed]));
    const cells = learners.some((learner) => learner.stages.length > 1) ? stages.map(label) : [];
    this.screens = learners.flatMap((learner, index) => {
      const made = learner.stages.map((_, stage) => ({ ...screen(`${learner.title}: ${stages[stage].toLowerCase()}`), index, stage }));
      made[0].element.classList.toggle("fs-whole", made.length === 1);
      cells.push(named(learner), ...made.map(({ element }) => element));
      return made;
    });
    this.panels.style.setProperty("--rows", Math.max(learners.length, 2));
    this.panels.replaceChildren(...cells);
  }

  play({ learners, radii, horizon, seconds, directed, goal }, frame) {
    const { color: ink, fontFamily } = getComputedStyle(this.panels);
    const time = frame / this.data.between;
    const step = Math.min(Math.floor(time), horizon - 1);
    const now = (series, size, index) => {
      const [before, after] = [series[step * size + index], series[(step + 1) * size + index]];
      return before + (time - step) * (after - before);
    };
    for (const { canvas, score, index, stage } of this.screens) {
      const shown = learners[index].stages[stage];
      const [limbs, centres] = (shown.unpacked ??= [shown.limbs, shown.centre].map(values));
      const centre = now(centres, 1, 0);
      const view = clean(canvas, centre, HEIGHTS);
      const { pen } = view;
      Object.assign(pen, { fillStyle: ink, font: `11px ${fontFamily}` });
      drawGround(view, centre);
      if (!directed) drawFlag(view, centre, centres[0] + goal[0] * time * seconds);
      Object.assign(pen, { strokeStyle: learners[index].colour, globalAlpha: 0.88, lineCap: "round" });
      radii.forEach((radius, limb) => {
        const [x, z, u, w] = [0, 1, 2, 3].map((part) => now(limbs, 4 * radii.length, 4 * limb + part));
        pen.lineWidth = 2 * radius;
        pen.beginPath();
        pen.moveTo(x, z);
        pen.lineTo(u + 1e-4, w); // a ball is a limb of no length, which would not be drawn
        pen.stroke();
      });
      if (score.data !== shown.score) score.data = shown.score;
    }
  }
}

function drawGround({ pen, pixel, reach }, centre) {
  pen.globalAlpha = 0.08;
  pen.fillRect(centre - reach, HEIGHTS[0], 2 * reach, -HEIGHTS[0]);
  pen.globalAlpha = 0.55;
  for (let metre = Math.floor(centre - reach); metre < centre + reach; metre++) {
    pen.fillRect(metre - pixel / 2, -0.1, pixel, 0.1);
    pen.save();
    pen.transform(pixel, 0, 0, -pixel, metre, 0);
    pen.fillText(`${metre} m`.replace("-", "−"), 4, 13);
    pen.restore();
  }
}

/** A flag that has left the panel waits at its edge, faintly. */
function drawFlag({ pen, pixel, reach }, centre, at) {
  const x = Math.min(Math.max(at, centre - reach + 0.1), centre + reach - 0.3);
  pen.globalAlpha = x === at ? 0.6 : 0.18;
  pen.fillRect(x - pixel, 0, 1.5 * pixel, 1.05);
  pen.fill(new Path2D(`M${x} 1.05l.24 -.09l-.24 -.09z`));
}
