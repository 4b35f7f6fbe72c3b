// The browser's half of bridge.py: loads a component, keeps it alive and gives it a channel.

import { busy } from "./busy.js";
import * as outbox from "./outbox.js";

const CARRIER = "session";
const mounted = new WeakMap();
const sheets = new Map();
const lastVisits = new Map(); // by session

const asset = (path) => new URL(`../../${path}`, import.meta.url);

function loadSheet(path) {
  if (!sheets.has(path)) {
    const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href: asset(path) });
    sheets.set(path, new Promise((onload) => Object.assign(link, { onload })));
    document.head.append(link);
  }
  return sheets.get(path);
}

async function create(parent, { module, path, key }) {
  const [{ default: Component }] = await Promise.all([
    import(asset(path)),
    loadSheet("ui/web/parts.css"),
    loadSheet(path.replace(/js$/, "css")),
  ]);
  const root = parent.appendChild(document.createElement("div"));
  root.className = `fs fs-${module}`;
  return new Component(root, {
    send: (message) => outbox.send(key, message),
    /** Whether the server has answered everything that this component has sent. */
    get idle() {
      return !outbox.awaited(key);
    },
  });
}

export async function render({ parentElement, data, setStateValue }) {
  if (!mounted.has(parentElement)) mounted.set(parentElement, busy(create(parentElement, data)));
  const component = await mounted.get(parentElement);
  // Streamlit may render a component of the page that was left once more, after the new page's.
  if (data.visit < lastVisits.get(data.session)) return;
  lastVisits.set(data.session, data.visit);
  outbox.acknowledge(data.received, data.key === CARRIER ? null : data.key);
  if (data.key === CARRIER) outbox.join(data.session, setStateValue);
  component.update(data.data);
}

export async function remove({ parentElement }) {
  // When updates come close together, Streamlit also cleans up after one that is still on the page.
  if (parentElement.isConnected || !mounted.has(parentElement)) return;
  const ready = mounted.get(parentElement);
  mounted.delete(parentElement);
  (await ready).destroy?.();
}
