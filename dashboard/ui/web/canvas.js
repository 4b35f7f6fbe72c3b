// Drawing on a canvas in the units of the data.

/** A cleared pen whose y runs up from `low` to `high`, with x = `middle` in the centre.
 * `pixel` is the size of a screen pixel, and `reach` how far x extends each way. */
export function clean(canvas, middle, [low, high]) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((n) => Math.round(n * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  const scale = height / (high - low);
  pen.reset();
  pen.setTransform(scale, 0, 0, -scale, width / 2 - middle * scale, high * scale);
  return { pen, pixel: devicePixelRatio / scale, reach: width / 2 / scale };
}

/** A square canvas as a PointEditor's panel, placed within `parent`. */
export function square(canvas, parent, [low, high]) {
  const origin = parent.getBoundingClientRect();
  const { x, y, width, height } = canvas.getBoundingClientRect();
  const [left, top] = [x - origin.x, y - origin.y];
  const scale = width / (high - low);
  const toPixel = ([u, v]) => [left + (u - low) * scale, top + (high - v) * scale];
  const toData = ([u, v]) => [low + (u - left) / scale, high - (v - top) / scale];
  return { left, top, width, height, toPixel, toData };
}
