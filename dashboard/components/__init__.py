"""Browser components. The JavaScript in web/ handles pointers and paints, and never predicts."""
