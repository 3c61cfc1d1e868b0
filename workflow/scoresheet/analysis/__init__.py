"""From runs to results: each run's scores, then datasets, their rankings, and a summary of all."""
