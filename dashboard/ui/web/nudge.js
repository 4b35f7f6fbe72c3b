// Moves the lines and labels that Plotly has drawn, without Plotly. Its own quickest update takes
// longer than the models do, so a drag goes this way, and Plotly draws again when the drag ends.

import { values } from "./packed.js";

const FURTHEST = 4000; // pixels; a dashed line that runs far off the chart is slow to paint

/** Give each trace of `plot` the x and y of its like in `traces`. False if some cannot take them. */
export function nudge(plot, traces) {
  return traces.every((trace, index) => {
    const { uid, xaxis, yaxis } = plot._fullData[index];
    const subplot = plot._fullLayout._plots[xaxis + yaxis];
    const y = pixels(trace.y, subplot.yaxis);
    const points = pixels(trace.x, subplot.xaxis).map((x, i) => [x, y[i]]);
    const group = plot.querySelector(`.trace${uid}`);
    const move = { lines: moveLine, text: moveLabels }[trace.mode];
    return group && move ? move(group, points) : !points.length;
  });
}

function pixels(array, axis) {
  const within = (pixel) => Math.min(Math.max(pixel, -FURTHEST), FURTHEST);
  return values(array).map((value) => Math.round(10 * within(axis.c2p(value) ?? NaN)) / 10);
}

function moveLine(group, points) {
  let [path, pen] = ["", "M"];
  for (const [x, y] of points) {
    const gap = Number.isNaN(x + y);
    if (!gap) path += `${pen}${x},${y}`;
    pen = gap ? "M" : "L";
  }
  // Plotly has an element for each unbroken piece. The first takes them all.
  const lines = group.querySelectorAll(".js-line");
  lines.forEach((line, index) => line.setAttribute("d", index ? "" : path));
  group.querySelector(".js-fill")?.setAttribute("d", path && `${path}Z`);
  return lines.length > 0 || !path;
}

function moveLabels(group, points) {
  const labels = group.querySelectorAll(".textpoint text");
  if (labels.length !== points.length) return false;
  labels.forEach((label, index) => {
    label.setAttribute("x", points[index][0]);
    label.setAttribute("y", points[index][1]);
  });
  return true;
}
