// A panel for each learner, with a lane for each arm and a dot for each pull.

import { clean } from "../../../ui/web/canvas.js";
import { named } from "../../../ui/web/classes.js";
import { html } from "../../../ui/web/dom.js";
import { Control } from "./control.js";

const percent = (share) => `${Math.round(100 * share)}%`;

export default class Bandit extends Control {
  constructor(root, channel) {
    super(root, channel, "bandit");
    this.scrubber.describe = (frame) => `Pull ${frame} of ${this.data.horizon}`;
  }

  get held() {
    return Boolean(this.tools.querySelector("input:active"));
  }

  showGoal(odds) {
    odds.forEach((share, arm) => {
      this.sliders[arm].value = share;
      this.sliders[arm].style.setProperty("--done", percent(share));
      this.sliders[arm].previousSibling.lastChild.textContent = percent(share);
    });
  }

  build() {
    const { learners, goal } = this.data;
    this.sliders = goal.map((_, arm) => {
      const slider = html("input", { type: "range", max: 1, step: 0.01, "aria-label": `Odds of arm ${arm + 1}` });
      slider.oninput = () => this.drag(this.goal.with(arm, Number(slider.value)));
      // Not `change` alone: a slider that is dragged back to where it began has none.
      slider.onchange = slider.onpointerup = () => setTimeout(() => this.release());
      return slider;
    });
    const caption = (arm) => html("span", {}, `Arm ${arm + 1} pays `, html("b"));
    this.tools.replaceChildren(...this.sliders.map((slider, arm) => html("label", { class: "fs-slider" }, caption(arm), slider)));
    this.screens = learners.map((learner) => {
      const canvas = html("canvas", { role: "img", "aria-label": `Pulls of ${learner.title}` });
      const [score, lanes] = [new Text(), html("ol")];
      const title = html("figcaption", {}, named(learner), html("data", {}, score));
      return { canvas, score, lanes, element: html("figure", {}, title, lanes, canvas) };
    });
    this.panels.style.setProperty("--rows", Math.max(learners.length, 3));
    this.panels.replaceChildren(...this.screens.map(({ element }) => element));
  }

  play({ learners, horizon, goal: odds }, pulls) {
    const ink = getComputedStyle(this.panels).color;
    const best = odds.map((share) => share === Math.max(...odds));
    this.screens.forEach(({ canvas }, index) => {
      const { arms, wins, colour } = learners[index];
      const { pen, pixel, reach } = clean(canvas, 0, [0.5 - odds.length, 0.5]);
      Object.assign(pen, { fillStyle: ink, globalAlpha: 0.09 });
      best.forEach((leads, arm) => pen.fillRect(-reach, -arm - (leads ? 0.5 : pixel / 2), 2 * reach, leads ? 1 : pixel));
      Object.assign(pen, { fillStyle: colour, strokeStyle: colour, globalAlpha: 1, lineWidth: 1.1 * pixel });
      const gap = (2 * reach) / (horizon + 1);
      for (let pull = 0; pull < pulls; pull++) {
        pen.beginPath();
        pen.arc(gap * (pull + 1) - reach, -arms[pull], Math.min(0.34, Math.max(0.38 * gap, 1.6 * pixel)), 0, 2 * Math.PI);
        pen.stroke();
        if (wins[pull]) pen.fill();
      }
    });
    this.screens.forEach(({ score, lanes }, index) => {
      const won = learners[index].wins.slice(0, pulls).filter(Boolean).length;
      score.data = `${won} win${won === 1 ? "" : "s"} in this play`;
      lanes.replaceChildren(...odds.map((share, arm) => html("li", {}, html(best[arm] ? "b" : "span", {}, percent(share)))));
    });
  }
}
