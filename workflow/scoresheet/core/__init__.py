"""What every other part builds on: the data model, the config, and messages for the user."""
