// One episode of images: the support set, each learner's answer to each query, and its embedding.
// Every step arrives at once, so the scrubber never asks the server.

import { LiveView } from "../../../live/web/live.js";
import { Chart } from "../../../ui/web/chart.js";
import { chip, label, named } from "../../../ui/web/classes.js";
import { button, html } from "../../../ui/web/dom.js";

const SMALLEST = { drawing: 34, photo: 62 }; // pixels along an image's side
const NAMES = 135; // pixels, as in the style sheet
const MOST_ABREAST = 5;

export default class Episodes extends LiveView {
  headline = html("p", { class: "fs-headline" });
  sheet = html("div", { class: "fs-sheet" });
  accuracy = new Chart(html("div", { class: "fs-chart", role: "img", "aria-label": "Accuracy by step" }));
  embedding = new Chart(html("div", { class: "fs-chart", role: "img", "aria-label": "Embedding" }));
  choices = html("div", { class: "fs-toolbar" });
  source = html("p", { class: "fs-aside" });
  note = html("p", { class: "fs-aside" });

  constructor(root, channel) {
    super(root, channel, "episodes");
    const stage = (chart) => html("div", { class: "fs-stage" }, chart.element);
    this.inside = html("section", {}, this.choices, stage(this.embedding), this.note);
    const progress = html("section", {}, label("Accuracy by step"), stage(this.accuracy));
    // Above the images, of which there can be several screens.
    const tools = html("div", { class: "fs-toolbar fs-above" }, this.scrubber.element, this.history);
    root.append(this.headline, tools, this.sheet, this.source, html("div", { class: "fs-below" }, progress, this.inside));
  }

  adopt(data) {
    this.source.textContent = data.source;
    this.cells = data.learners.map(() => []);
    this.sheet.style.setProperty("--sprites", `url(${data.sprites})`);
    this.sheet.classList.toggle("fs-drawn", data.drawn);
    this.sheet.style.setProperty("--across", data.shots + data.queries);
    this.sheet.style.setProperty("--down", data.classes.length);
    // A leaderboard's episode has more queries than a sampled one. Past five, they wrap.
    const across = Math.min(data.queries, 5);
    this.sheet.style.setProperty("--queries", across);
    this.sheet.classList.toggle("fs-wrapped", data.queries > 5);
    const width = across * SMALLEST[data.drawn ? "drawing" : "photo"];
    const abreast = Math.min(Math.max(Math.floor((this.root.clientWidth - NAMES) / width), 1), MOST_ABREAST);
    this.sheet.style.setProperty("--abreast", abreast);
    const rows = Math.ceil(data.classes.length / abreast);
    const ways = data.classes.map((_, way) => way);
    const slice = (_, row) => this.table(ways.slice(row * abreast, (row + 1) * abreast));
    this.sheet.replaceChildren(...Array.from({ length: rows }, slice));
    this.embedded = data.learners.filter((learner) => learner.embedding);
    const choice = ({ title }) =>
      button(null, title, `Show how ${title} sees the images`, () => {
        this.choose(title);
        this.paint();
        this.edit({ embedding: title });
      });
    this.choices.replaceChildren(label("Embedding"), ...this.embedded.map(choice));
    this.inside.hidden = !this.embedded.length;
    this.choose(data.scene.embedding);
  }

  table(ways) {
    const { classes, learners, shots, queries } = this.data;
    const count = (length) => Array.from({ length }, (_, i) => i);
    const picture = (way, example) =>
      html("span", { class: "fs-sprite", style: `--x: ${example}; --y: ${way}`, title: classes[way].name });
    const row = (heading, content) =>
      html("tr", {}, html("th", { scope: "row" }, heading), ...ways.map((way) => html("td", {}, html("div", {}, ...content(way)))));
    const answers = (learner, index) =>
      row(named(learner), (way) =>
        count(queries).map((query) => (this.cells[index][way * queries + query] = html("span"))),
      );
    return html(
      "table",
      { style: `--filled: ${ways.length}` },
      row(label("Support"), (way) => [chip(classes[way]), ...count(shots).map((shot) => picture(way, shot))]),
      row(label("Queries"), (way) => count(queries).map((query) => picture(way, shots + query))),
      ...learners.map(answers),
    );
  }

  choose(title) {
    this.chosen = this.embedded.find((learner) => learner.title === title) ?? this.embedded[0];
    for (const choice of this.choices.querySelectorAll("button")) {
      choice.setAttribute("aria-pressed", choice.textContent === this.chosen.title);
    }
    this.note.textContent = this.chosen?.note ?? "";
  }

  draw({ classes, learners, queries, headlines, accuracy }, frame) {
    this.headline.textContent = headlines[frame];
    learners.forEach((learner, index) =>
      learner.answers[frame].forEach(([way, percent], query) => {
        const cell = this.cells[index][query];
        const right = way === Math.floor(query / queries);
        const letter = classes[way]?.letter;
        cell.className = !letter ? "fs-answer" : right ? "fs-answer fs-right" : "fs-answer fs-wrong";
        cell.textContent = !letter ? "·" : right ? "✓" : letter;
        cell.title = letter ? `${learner.title} says ${letter}, ${percent} sure` : "No preference";
      }),
    );
    this.accuracy.draw(accuracy, frame);
    if (this.chosen) this.embedding.draw(this.chosen.embedding, frame);
  }

  destroy() {
    super.destroy();
    this.accuracy.destroy();
    this.embedding.destroy();
  }
}
