// Labelled points as a table of plain inputs: all that the pointer can do, by keyboard.

import { button, html } from "./dom.js";

export class PointTable {
  #rows = html("tbody");

  /** `onChange(points)` follows each edit. `create([x, y])` makes a new point, or null. */
  constructor(onChange, create) {
    this.onChange = onChange;
    const add = button("plus", "Add a point", "Add a point of the chosen class in the middle", () => {
      const middle = (this.range[0] + this.range[1]) / 2;
      const point = create([middle, middle]);
      if (point) onChange([...this.points, point]);
    });
    const head = html("tr", {}, ...["x", "y", "class", ""].map((name) => html("th", {}, name)));
    const table = html("table", {}, html("thead", {}, head), this.#rows);
    this.element = html("details", {}, html("summary", {}, "Table of points"), table, add);
  }

  /** Rows are reused, so that the focus and a half-typed number stay where they are. */
  show(points, { range, classes }) {
    if (classes.length !== this.classes?.length) this.#rows.replaceChildren();
    Object.assign(this, { points, range, classes });
    const { rows } = this.#rows;
    while (rows.length > points.length) this.#rows.deleteRow(-1);
    while (rows.length < points.length) this.#rows.append(this.#row(rows.length));
    points.forEach((point, index) =>
      rows[index].querySelectorAll("input, select").forEach((field, column) => {
        const text = String(Number(point[column].toFixed(2)));
        if (field.defaultText !== text) field.value = field.defaultText = text;
      }),
    );
  }

  #row(index) {
    const [min, max] = this.range;
    const named = (name) => ({ "aria-label": `${name} of point ${index + 1}` });
    const number = (name) => html("input", { type: "number", min, max, step: 0.1, ...named(name) });
    const options = this.classes.map(({ name }, value) => html("option", { value }, name));
    const fields = [number("x"), number("y"), html("select", named("class"), ...options)];
    fields.forEach((field, column) => {
      field.onchange = () => {
        const point = this.points[index];
        const typed = field.value === "" ? point[column] : Number(field.value);
        field.defaultText = null;
        const value = column < 2 ? Math.min(Math.max(typed, min), max) : typed;
        this.onChange(this.points.with(index, point.with(column, value)));
      };
    });
    const remove = button(null, "Remove", `Remove point ${index + 1}`, () =>
      this.onChange(this.points.toSpliced(index, 1)),
    );
    remove.setAttribute("aria-label", remove.title);
    return html("tr", {}, ...[...fields, remove].map((cell) => html("td", {}, cell)));
  }
}
