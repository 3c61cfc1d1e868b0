"""Runs the stages, caches what they make, and publishes the outputs.

The Snakefile imports this package on every call. Only `tasks`, which runs in the workers, may
import a slow library at once.
"""
