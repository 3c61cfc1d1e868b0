"""Turns the results into tables, figures and the report. `outputs` lists every file."""
