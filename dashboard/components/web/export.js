// Saves what a chart shows as PNG, SVG or CSV, without asking the server.

import { Plotly } from "./chart.js";
import { button, html, icon } from "./dom.js";
import { values } from "./packed.js";

const LEGEND_HEIGHT = 44;

/** A group of download buttons. `csv` turns the shown figure into rows; pass null for none. */
export function exportButtons(chart, filename, csv = seriesRows) {
  const formats = ["png", "svg"].map((format) =>
    button(null, format.toUpperCase(), `Save the chart as ${format.toUpperCase()}`, () =>
      saveImage(chart, filename, format),
    ),
  );
  const saveTable = () => saveCsv(csv(chart.shown()), filename);
  if (csv) formats.push(button(null, "CSV", "Save the numbers behind the chart", saveTable));
  return html("div", { class: "fs-export" }, icon("download"), ...formats);
}

function saveImage(chart, filename, format) {
  const { data, layout } = chart.shown();
  const background = chart.colour("background");
  // Away from the page, the picture needs its own legend and an opaque ground.
  Object.assign(layout, {
    paper_bgcolor: background,
    plot_bgcolor: background,
    font: { ...layout.font, family: "Helvetica, Arial, sans-serif" }, // the page's font stays behind
    showlegend: true,
    legend: { orientation: "h", x: 0.5, xanchor: "center", y: 0.99, yanchor: "top", yref: "container" },
    margin: { ...layout.margin, t: layout.margin.t + LEGEND_HEIGHT },
  });
  const scale = format === "png" ? 2 : 1;
  Plotly.downloadImage({ data, layout }, { format, filename, width: 1200, height: 675, scale });
}

/**
 * One row a point. A trace with several `meta.series` names holds that many equal parts.
 * A series that several panels repeat is written once, unless `meta.panel` tells them apart.
 */
function seriesRows({ data }) {
  const [parts, panelled] = [new Map(), data.some((trace) => trace.meta?.panel)];
  for (const trace of data.filter((trace) => trace.meta?.series)) {
    const [x, y] = [values(trace.x), values(trace.y)];
    const length = x.length / trace.meta.series.length;
    trace.meta.series.forEach((name, part) => {
      const rows = x.map((_, i) => [name, x[i], y[i]]).slice(part * length, (part + 1) * length);
      const points = rows.filter((row) => !Number.isNaN(row[1])).sort((a, b) => a[1] - b[1]);
      const panel = panelled ? [trace.meta.panel ?? ""] : [];
      parts.set(JSON.stringify([...panel, name]), points.map((row) => [...panel, ...row]));
    });
  }
  return [[...(panelled ? ["panel"] : []), "series", "x", "y"], ...[...parts.values()].flat()];
}

function cell(value) {
  if (typeof value === "number") return Number(value.toPrecision(7));
  // A leading apostrophe keeps a spreadsheet from running text as a formula.
  return `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
}

function saveCsv(rows, filename) {
  const text = rows.map((row) => `${row.map(cell).join(",")}\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  html("a", { href, download: `${filename}.csv` }).click();
  URL.revokeObjectURL(href);
}
