# Takes result files, and gives what goes in reports/runs/<run>/.
#
# A job takes a batch of files. Its output is named by a digest of those files, the settings and the
# code, so an output that exists is up to date. The output lists what the job put in the store, from
# which `publish` fills the reports folder. scoresheet/pipeline/stages.py says what each stage needs.


rule read_results:
    """Parse each file once into its runs, or record why it is refused."""
    input:
        results=call.result_files,
    output:
        call.output_of("read_results"),
    log:
        call.log("{batch}.read_results"),
    priority: 3
    group:
        "runs"
    threads: call.threads
    resources:
        mem_mb=call.memory,
        runtime=call.minutes,
    run:
        runner.job("read_results", wildcards, input, output, threads, log)


rule score:
    """Compute each run's metrics, intervals and slices."""
    input:
        call.inputs_of("score"),
    output:
        call.output_of("score"),
    log:
        call.log("{batch}.score"),
    priority: 2
    group:
        "runs"
    threads: call.threads
    resources:
        mem_mb=call.memory,
        runtime=call.minutes,
    run:
        runner.job("score", wildcards, input, output, threads, log)


rule score_files:
    """Write metrics.json, classification_report.txt and slices.csv."""
    input:
        call.inputs_of("score_files"),
    output:
        call.output_of("score_files"),
    log:
        call.log("{batch}.score_files"),
    group:
        "runs"
    threads: call.threads
    resources:
        mem_mb=call.little_memory,
        runtime=call.minutes,
    run:
        runner.job("score_files", wildcards, input, output, threads, log)


rule error_cases:
    """Write false_positives.csv and false_negatives.csv, or errors.csv."""
    input:
        call.inputs_of("error_cases"),
    output:
        call.output_of("error_cases"),
    log:
        call.log("{batch}.error_cases"),
    priority: 1
    group:
        "runs"
    threads: call.threads
    resources:
        mem_mb=call.little_memory,
        runtime=call.minutes,
    run:
        runner.job("error_cases", wildcards, input, output, threads, log)


rule plot:
    """Draw each run's figures."""
    input:
        call.inputs_of("plot"),
    output:
        call.output_of("plot"),
    log:
        call.log("{batch}.plot"),
    group:
        "runs"
    threads: call.threads
    resources:
        mem_mb=call.little_memory,
        runtime=call.minutes,
    run:
        runner.job("plot", wildcards, input, output, threads, log)
