// Fetches pictures straight from the server. Going through Streamlit would redraw its whole page
// for each one, which takes longer than the models and the chart together.

import { busy } from "../../ui/web/busy.js";

const LATE_MS = 150;

export class Preview {
  #next = null;
  #request = null;

  /** `onAnswer(picture, question)` also gets an `{error}`. */
  constructor(path, onAnswer) {
    Object.assign(this, { path, onAnswer });
  }

  get idle() {
    return !this.#request;
  }

  /** Ask a question. While an answer is due, only the newest one waits. */
  ask(question) {
    this.#next = question;
    if (this.idle) this.#fetchNext();
  }

  /** Drop what is waiting or on its way. */
  cancel() {
    this.#request?.abort();
    this.#next = this.#request = null;
  }

  async #fetchNext() {
    const question = this.#next;
    const { signal } = (this.#request = new AbortController());
    this.#next = null;
    const address = new URL(`../../../${this.path}`, import.meta.url);
    const asked = fetch(address, { method: "POST", body: JSON.stringify(question), signal })
      .then((response) => response.json())
      .catch(() => ({ error: "The server does not answer. Is Fewsight still running?" }));
    const answer = await busy(asked, LATE_MS);
    if (signal.aborted) return;
    this.#request = null;
    // The next request leaves before painting starts, so that server and browser work at once.
    if (this.#next) this.#fetchNext();
    this.onAnswer(answer, question);
  }
}
