"""The Curves page: several learners answer the same few points, live."""
