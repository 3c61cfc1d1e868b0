# Takes all that the other rules made, and gives the reports folder.
#
# Snakemake deletes a job's outputs before it runs, edited or not, so `publish` declares none of the
# files that it writes. `output_file` makes each of them a target.


rule publish:
    """Copy what has changed, remove what is outdated, and set aside what is the user's."""
    input:
        made=call.outputs_of(*STAGES),
        plan=call.plan_file,
    output:
        call.published,
    log:
        call.log("publish"),
    retries: 0
    localrule: True
    run:
        runner.publish(input.made)


rule output_file:
    """Any one published file, such as reports/runs/<run>/metrics.json."""
    input:
        call.published,
    output:
        update(call.output_file),
    log:
        call.log("files/{file}"),
    wildcard_constraints:
        file=call.output_names(),
    retries: 0
    localrule: True
    run:
        runner.check(output[0])
