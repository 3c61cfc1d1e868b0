"""Statistics on `Predictions`: numbers in and numbers out, with no files and no sentences."""
