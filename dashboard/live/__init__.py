"""What every view is built on: scenes, their state and address, and the live charts' pictures."""
