"""The web server, and the frame that every page is drawn in."""
