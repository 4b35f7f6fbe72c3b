// The Curves chart on a visitor's own table. Their models live in their session alone, so a drag
// goes through Streamlit rather than the preview route, which anyone can ask.

import Curves from "./curves.js";

export default class OwnCurves extends Curves {
  constructor(root, channel) {
    super(root, channel);
    root.classList.add("fs-curves");
    for (const tool of ["points", "sketch", "suggest", "undo"]) this.tools[tool].hidden = true;
    this.tools.clear.title = "Remove the points";
  }

  edited(points) {
    this.scrubber.stop();
    this.channel.send({ action: "points", points }, { live: true });
  }

  update(data) {
    super.update(data);
    // The chart counts dates in days from its own origin, which would mean nothing in a file.
    this.root.querySelector(".fs-export").lastElementChild.hidden = data.dated;
    // In mid-drag the next message has already left, but this answer is still worth painting.
    if (!this.channel.idle && this.picture) this.show(data);
  }
}
