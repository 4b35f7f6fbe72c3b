// Pads for a few symbols and a query, with every learner's probabilities as the pen lifts.
// A symbol is a list of drawings, some of which may be blank.

import { LiveView } from "../../../live/web/live.js";
import { chip, label, named } from "../../../ui/web/classes.js";
import { button, html } from "../../../ui/web/dom.js";
import { Pad } from "./pad.js";

const FINISHED_MS = 2000; // after a pause this long, the next stroke begins a new query

export default class Sketch extends LiveView {
  pads = [];
  headline = html("p", { class: "fs-headline", role: "status" });
  heads = html("thead");
  answers = html("tbody");
  seen = html("span", { role: "img", "aria-label": "The query as the learners see it" });

  constructor(root, channel) {
    super(root, channel, "sketch");
    this.query = new Pad("Query", { onPress: () => this.press(), onLift: (query) => this.lift(query) });
    this.finish();
    const wipe = button("clear", "Clear query", "Clear the query", () => this.commit({ query: [] }));
    this.add = button("plus", "Add symbol", "Teach one more symbol", () =>
      this.commit({ symbols: [...this.symbols, [[]]] }),
    );
    const invent = button("pen", "Invent symbols", "Replace the symbols with invented ones", () =>
      this.act("invent"),
    );
    const blank = button("clear", "Start blank", "Clear every pad", () =>
      this.commit({ symbols: [[[]], [[]], [[]]], query: [] }),
    );
    this.aside = html("p", { class: "fs-aside fs-seen" }, this.seen, "What the learners see. Once the ink is grey, a stroke begins a new query.");
    const table = html("div", { class: "fs-scroll" }, html("table", {}, this.heads, this.answers));
    const tools = html("div", { class: "fs-toolbar" }, label("Teach a few symbols"), this.add, invent, blank, this.history);
    const asking = html("div", { class: "fs-toolbar" }, label("Draw one again"), wipe);
    root.append(
      this.headline,
      html(
        "div",
        { class: "fs-body" },
        html("section", {}, tools, table),
        html("section", { class: "fs-query" }, asking, this.query.element, this.aside),
      ),
    );
  }

  get held() {
    return [this.query, ...this.pads.flat()].some((pad) => pad.pointer !== null);
  }

  press() {
    clearTimeout(this.pause);
    if (this.query.element.hasAttribute("data-finished")) this.query.show([]);
    this.query.element.removeAttribute("data-finished");
  }

  lift(query) {
    this.pause = setTimeout(() => this.finish(), FINISHED_MS);
    this.commit({ query });
  }

  finish() {
    this.query.element.setAttribute("data-finished", "");
  }

  commit(changes) {
    this.edit(changes);
    this.show({ symbols: this.symbols, query: this.query.strokes, ...changes });
  }

  adopt(data) {
    this.show(data);
  }

  show({ symbols, query }) {
    this.symbols = symbols;
    const shape = (all) => all.map((drawings) => drawings.length).join();
    if (shape(symbols) !== shape(this.pads)) this.layOut(symbols);
    symbols.forEach((drawings, i) => drawings.forEach((strokes, j) => this.pads[i][j].show(strokes)));
    this.query.show(query);
    this.add.disabled = symbols.length >= this.data.classes.length;
  }

  draw({ headline, seen, learners }) {
    this.headline.textContent = headline;
    this.aside.style.visibility = seen ? "visible" : "hidden";
    if (seen) this.seen.style.maskImage = `url(${seen})`;
    this.answers.replaceChildren(...learners.map((learner) => this.answer(learner)));
  }

  layOut(symbols) {
    this.pads = symbols.map((drawings, i) =>
      drawings.map((_, j) => {
        const onLift = (strokes) => this.redraw(i, (all) => all.with(j, strokes));
        return new Pad(`Symbol ${this.data.classes[i].letter}, example ${j + 1}`, { onLift });
      }),
    );
    this.root.style.setProperty("--symbols", symbols.length);
    const corner = html("td", { class: "fs-aside" }, "Draw each symbol once, or add examples with +.");
    this.heads.replaceChildren(html("tr", {}, corner, ...symbols.map((_, i) => this.column(i))));
  }

  redraw(symbol, change) {
    const { symbols } = this;
    this.commit({ symbols: symbols.with(symbol, change(symbols[symbol])) });
  }

  column(i) {
    const mark = this.data.classes[i];
    const tool = (icon, name, action) => button(icon, name, name, action);
    const write = tool("pen", `Write ${mark.letter} as the query`, () => this.act("write", { symbol: i }));
    const more = tool("plus", `Add an example of ${mark.letter}`, () => this.redraw(i, (all) => [...all, []]));
    more.disabled = this.pads[i].length >= this.data.mostExamples;
    const pads = this.pads[i].map((pad, j) => {
      const erase = tool("clear", `Erase example ${j + 1} of ${mark.letter}`, () => this.erase(i, j));
      return html("div", { class: "fs-example" }, pad.element, erase);
    });
    return html("th", { scope: "col" }, ...pads, html("div", { class: "fs-toolbar" }, chip(mark), more, write));
  }

  /** Blank a drawing; erasing a blank one removes its pad, and then its symbol. */
  erase(i, j) {
    const { symbols } = this;
    if (symbols[i][j].length) this.redraw(i, (all) => all.with(j, []));
    else if (symbols[i].length > 1) this.redraw(i, (all) => all.toSpliced(j, 1));
    else if (symbols.length > 2) this.commit({ symbols: symbols.toSpliced(i, 1) });
  }

  answer(learner) {
    const cells = learner.shares.map(({ share, text, best }, i) => {
      const style = `--share: ${share}; --colour: ${this.data.classes[i].colour}`;
      return html("td", { style, class: best ? "fs-best" : "" }, html("div", {}, html("data", {}, text)));
    });
    return html("tr", {}, html("th", { scope: "row" }, named(learner)), ...cells);
  }
}
