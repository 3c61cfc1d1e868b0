name: scoresheet
channels:
  - conda-forge
dependencies:
  - python=3.15
  - pip
  # Snakemake is not on conda-forge, so pip installs the locked versions.
  - pip:
      - --constraint requirements.lock
      - --editable .
