include: "workflow/Snakefile"


# An included file's rules are never the default by themselves.
call.snakemake.set_default_target("all")
