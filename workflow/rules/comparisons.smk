# Takes every scored run, and gives what goes in reports/datasets/, the top-level tables and the
# report. Their outputs are named by a digest of all the files and settings.


rule compare:
    """Group the runs into datasets, rank them, and look for findings."""
    input:
        call.inputs_of("compare"),
    output:
        call.output_of("compare"),
    log:
        call.log("{key}.compare"),
    priority: 2
    group:
        "comparisons"
    threads: call.threads
    resources:
        mem_mb=call.memory,
        runtime=call.minutes,
    run:
        runner.job("compare", wildcards, input, output, threads, log)


rule dataset_files:
    """Write each dataset's tables, and draw its figures."""
    input:
        call.inputs_of("dataset_files"),
    output:
        call.output_of("dataset_files"),
    log:
        call.log("{key}.dataset_files"),
    group:
        "comparisons"
    threads: call.threads
    resources:
        mem_mb=call.little_memory,
        runtime=call.minutes,
    run:
        runner.job("dataset_files", wildcards, input, output, threads, log)


rule tables:
    """Write the comparison as CSV, Markdown and LaTeX."""
    input:
        call.inputs_of("tables"),
    output:
        call.output_of("tables"),
    log:
        call.log("{key}.tables"),
    priority: 1
    group:
        "comparisons"
    resources:
        mem_mb=call.little_memory,
        runtime=call.minutes,
    run:
        runner.job("tables", wildcards, input, output, threads, log)


rule report:
    """Render report.html."""
    input:
        call.inputs_of("report"),
    output:
        call.output_of("report"),
    log:
        call.log("{key}.report"),
    priority: 1
    group:
        "comparisons"
    resources:
        mem_mb=call.memory,
        runtime=call.minutes,
    run:
        runner.job("report", wildcards, input, output, threads, log)
