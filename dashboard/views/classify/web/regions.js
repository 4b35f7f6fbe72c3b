// A square panel of decision regions for each learner. It stands in for a Chart under a PointEditor.

import { clean, square } from "../../../ui/web/canvas.js";
import { named } from "../../../ui/web/classes.js";
import { html } from "../../../ui/web/dom.js";
import { bytes, values } from "../../../ui/web/packed.js";

const FAINTEST = 0.04;
const STRONGEST = 0.46;

const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

export class Regions {
  element = html("div", { class: "fs-panels" });
  #panels = [];
  #cells = html("canvas");

  constructor() {
    this.observer = new ResizeObserver(() => this.scene && this.draw(this.scene, this.frame));
    this.observer.observe(this.element);
  }

  draw(scene, frame) {
    Object.assign(this, { scene, frame });
    const titles = scene.learners.map(({ title }) => title).join();
    if (titles !== this.titles) this.#build(scene.learners);
    this.titles = titles;
    const maps = scene.learners.map((learner) => learner.maps[learner.frames[frame]]);
    this.#panels.forEach(({ canvas }, index) => this.#paint(canvas, maps[index], scene.learners[index].colour));
    this.element.dispatchEvent(new CustomEvent("painted", { bubbles: true }));
    // Last, or measuring the next panel would lay the page out again.
    this.#panels.forEach(({ score }, index) => (score.data = maps[index]?.score ?? ""));
  }

  panels() {
    return this.#panels.map(({ canvas }) => square(canvas, this.element, this.scene.range));
  }

  destroy() {
    this.observer.disconnect();
  }

  #build(learners) {
    const count = learners.length;
    this.#panels = learners.map((learner) => {
      const score = new Text();
      const caption = html("figcaption", {}, named(learner), html("data", {}, score));
      const canvas = html("canvas", { role: "img", "aria-label": `Decision regions of ${learner.title}` });
      return { score, caption, canvas };
    });
    this.element.style.setProperty("--columns", count <= 4 ? count : Math.ceil(count / 2));
    this.element.style.setProperty("--rows", count <= 4 ? 1 : 2);
    this.element.replaceChildren(...this.#panels.map(({ caption, canvas }) => html("figure", {}, caption, canvas)));
  }

  #paint(canvas, map, colour) {
    const { range, classes, tests } = this.scene;
    const { pen, pixel } = clean(canvas, (range[0] + range[1]) / 2, range);
    if (map) this.#shade(pen, map);
    for (const [x, y, label] of tests) {
      pen.fillStyle = classes[label].colour;
      pen.beginPath();
      pen.arc(x, y, 2.2 * pixel, 0, 2 * Math.PI);
      pen.fill();
    }
    if (!map) return;
    strokeSegments(pen, map.sampled, colour, 0.75, 1.2 * pixel);
    strokeSegments(pen, map.boundary, getComputedStyle(canvas).color, 0.6, 1.3 * pixel);
  }

  /** One pixel for each node of the grid, which the browser stretches smoothly over the panel. */
  #shade(pen, map) {
    const [winner, confidence] = [bytes(map.winner), bytes(map.confidence)];
    const side = Math.sqrt(winner.length);
    const colours = this.scene.classes.map(({ colour }) => channels(colour));
    const image = new ImageData(side, side);
    winner.forEach((label, node) => {
      image.data.set(colours[label], 4 * node);
      image.data[4 * node + 3] = 255 * FAINTEST + (STRONGEST - FAINTEST) * confidence[node];
    });
    this.#cells.width = this.#cells.height = side;
    this.#cells.getContext("2d").putImageData(image, 0, 0);
    const [low, high] = this.scene.range;
    pen.drawImage(this.#cells, 0.5, 0.5, side - 1, side - 1, low, low, high - low, high - low);
  }
}

function strokeSegments(pen, packed, strokeStyle, globalAlpha, lineWidth) {
  const ends = values(packed);
  Object.assign(pen, { strokeStyle, globalAlpha, lineWidth, lineCap: "round" });
  pen.beginPath();
  for (let i = 0; i < ends.length; i += 4) {
    pen.moveTo(ends[i], ends[i + 1]);
    pen.lineTo(ends[i + 2], ends[i + 3]);
  }
  pen.stroke();
}
