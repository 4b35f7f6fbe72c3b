// A layer over a chart on which points are added, dragged and removed, or a line is sketched.
// A point is [x, y, ...anything else], and shows in every panel of the chart.

import { svg } from "./dom.js";

const REACH = { mouse: 12, pen: 14, touch: 24 };
const DRAG_PIXELS = 4;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const distance = ([x, y], [u, v]) => Math.hypot(x - u, y - v);
const dot = () => svg("circle", { r: 5.5 });

export class PointEditor {
  points = [];
  sketching = false;
  /** The press in progress, or null. Leave `points` alone while there is one. */
  gesture = null;

  /**
   * `onChange(points)` follows each edit, `onRelease()` each gesture, `onSketch(line)` each stroke.
   * `create([x, y])` makes a new point, or null to refuse it. `handle(point)` draws one, centred
   * on the origin. The chart's parent must be positioned.
   */
  constructor(chart, { onChange, onRelease, onSketch, create = (xy) => xy, handle = dot }) {
    Object.assign(this, { chart, onChange, onRelease, onSketch, create, handle });
    this.element = svg("svg", {
      class: "fs-editor",
      onpointerdown: (event) => this.#press(event),
      onpointermove: (event) => this.#move(event),
      onpointerup: (event) => this.#release(event),
      onpointercancel: (event) => this.#release(event),
    });
    chart.element.after(this.element);
    chart.element.addEventListener("painted", () => this.draw());
  }

  draw() {
    const handles = this.chart.panels().flatMap((panel) =>
      this.points.map((point, index) => {
        const pixel = panel.toPixel(point);
        const shown = inside(panel, pixel);
        const node = svg("g", { class: "fs-point", transform: `translate(${shown})` }, this.handle(point));
        node.classList.toggle("fs-held", index === this.gesture?.index);
        node.classList.toggle("fs-beyond", distance(shown, pixel) > 1);
        return node;
      }),
    );
    const line = this.gesture?.line;
    if (line) handles.push(svg("polyline", { class: "fs-stroke", points: line.join(" ") }));
    this.element.replaceChildren(...handles);
  }

  #locate(event) {
    const box = this.element.getBoundingClientRect();
    const pixel = [event.clientX - box.left, event.clientY - box.top];
    const reach = REACH[event.pointerType] ?? REACH.mouse;
    const panel = this.chart.panels().find((box) => distance(inside(box, pixel), pixel) < reach / 2);
    const gaps = panel ? this.points.map((p) => distance(inside(panel, panel.toPixel(p)), pixel)) : [];
    const nearest = Math.min(...gaps);
    return { pixel, panel, index: nearest <= reach ? gaps.lastIndexOf(nearest) : -1 };
  }

  #press(event) {
    const { pixel, panel, index } = this.#locate(event);
    if (!panel || event.button !== 0 || this.gesture) return;
    const gesture = { pointer: event.pointerId, panel, start: pixel };
    if (this.sketching) {
      this.gesture = { ...gesture, line: [inside(panel, pixel)] };
    } else if (index >= 0) {
      this.gesture = { ...gesture, index, removes: true };
    } else {
      const point = this.create(panel.toData(inside(panel, pixel)));
      if (!point) return;
      this.gesture = { ...gesture, index: this.points.length };
      this.#edit([...this.points, point]);
    }
    this.element.setPointerCapture(event.pointerId);
    this.draw();
  }

  #move(event) {
    const { pixel, panel, index } = this.#locate(event);
    const { gesture } = this;
    if (!gesture) {
      const over = index >= 0 && !this.sketching ? "grab" : "crosshair";
      this.element.style.cursor = panel ? over : "default";
      return;
    }
    gesture.moved ||= distance(pixel, gesture.start) >= DRAG_PIXELS;
    if (event.pointerId !== gesture.pointer || !gesture.moved) return;
    const target = inside(gesture.panel, pixel);
    if (gesture.line) {
      gesture.line.push(target);
      this.draw();
    } else {
      const rest = this.points[gesture.index].slice(2);
      this.#edit(this.points.with(gesture.index, [...gesture.panel.toData(target), ...rest]));
    }
  }

  #release(event) {
    if (event.pointerId !== this.gesture?.pointer) return;
    const { line, panel, index, moved, removes } = this.gesture;
    const finished = event.type === "pointerup";
    this.gesture = null;
    if (finished && line && moved) this.onSketch(line.map(panel.toData));
    if (finished && removes && !moved) this.#edit(this.points.toSpliced(index, 1));
    this.draw();
    this.onRelease?.();
  }

  #edit(points) {
    this.points = points;
    this.onChange(points);
    this.draw();
  }
}

function inside({ left, top, width, height }, [x, y]) {
  return [clamp(x, left, left + width), clamp(y, top, top + height)];
}
