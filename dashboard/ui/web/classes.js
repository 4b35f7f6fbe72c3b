// The marks of a class and of a learner, as Classify and Control draw them.

import { html } from "./dom.js";
import { swatch } from "./swatch.js";

export const chip = ({ letter, colour, ink }, tag = "span", attributes = {}) =>
  html(tag, { class: "fs-chip", style: `background: ${colour}; color: ${ink}`, ...attributes }, letter);

export const named = ({ title, colour, dash }) =>
  html("span", { class: "fs-learner", title }, swatch(colour, dash), html("b", {}, title));

export const label = (text) => html("h2", { class: "fs-label" }, text);
