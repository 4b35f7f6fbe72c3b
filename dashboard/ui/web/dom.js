// Small builders for the components' markup. Strings always become text, never HTML.

const ICONS = {
  point: "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8M12 2v3M12 19v3M2 12h3M19 12h3",
  pen: "M3 16c3-9 6-11 8-5s5 9 10-3",
  undo: "M9 5 4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  redo: "M15 5l5 5-5 5M20 10H10a5 5 0 0 0 0 10h3",
  clear: "M5 7h14M10 4h4M7 7l1 13h8l1-13",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  play: "M8 5v14l11-7z",
  pause: "M8 5v14M16 5v14",
  target: "M12 3v3M12 10v4M12 18v3M7 7h10M7 17h10",
  pin: "M9 3h6l-1 6 4 4H6l4-4zM12 13v8",
  left: "M19 12H5M11 6l-6 6 6 6",
  right: "M5 12h14M13 6l6 6-6 6",
  plus: "M12 5v14M5 12h14",
};

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

/** Set an attribute only if it differs: the browser restyles even for the same value. */
export function assign(node, name, value) {
  if (node.getAttribute(name) !== value) node.setAttribute(name, value);
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const icon = (name) =>
  svg("svg", { class: "fs-icon", viewBox: "0 0 24 24" }, svg("path", { d: ICONS[name] }));

export const button = (iconName, label, title, onclick) =>
  html(
    "button",
    { class: "fs-button", type: "button", title, "aria-label": label, onclick },
    ...(iconName ? [icon(iconName)] : []),
    html("span", {}, label),
  );

/** Have the browser save a Blob as a file. */
export function save(download, blob) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download }).click();
  URL.revokeObjectURL(href);
}
