// Saves the file that the server hands over, once.

import { save } from "../../ui/web/dom.js";

const saved = new Set();

export default class Download {
  constructor(root, channel) {
    this.channel = channel;
  }

  update({ id, name, text }) {
    if (saved.has(id)) return;
    saved.add(id);
    save(name, new Blob([text], { type: "text/html" }));
    this.channel.send({ saved: id });
  }
}
