// The component that is on every page. It writes the address, keeps the progress bar up to date,
// lets a clicker drive the tour, and runs the page again when a lost connection comes back, which
// Streamlit does not: it may be a new server, which has yet to hear of this viewer.

import { followRuns } from "../../ui/web/busy.js";
import { post } from "../../ui/web/outbox.js";
import { write } from "./history.js";

const CLICKER = { PageDown: "next", PageUp: "back" };

export default class Session {
  #ending = new AbortController();

  constructor() {
    const { signal } = this.#ending;
    this.runs = followRuns(document.querySelector(".stApp"));
    // Streamlit announces this to the window that holds it; outside a frame, that is its own.
    const listen = ({ source, data }) => source === window && data?.type === "WEBSOCKET_CONNECTED" && post();
    addEventListener("message", listen, { signal });
    addEventListener("keydown", click, { signal, capture: true });
  }

  update({ address }) {
    write(address);
  }

  destroy() {
    this.#ending.abort();
    this.runs.disconnect();
  }
}

function click(event) {
  const button = document.querySelector(`.st-key-tour-${CLICKER[event.key]} button`);
  const typing = event.target.closest("input:not([type=range], [type=checkbox]), textarea, canvas");
  if (!button || typing || document.querySelector("[role=dialog]")) return;
  event.preventDefault();
  event.stopPropagation(); // or a focused slider would jump as well
  button.click();
}
