"""The Classify page: few-shot classification on the plane, on sketches and on images."""
