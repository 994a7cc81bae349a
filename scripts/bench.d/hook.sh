# shellcheck shell=bash
# A passing prologue, against the same checks without the hook around them.
: "${program:?}" "${plain:?}"

row "passing slurm-prolog" "$(median_ms 300 "$program hook slurm-prolog --dry-run $plain")" ms \
    "--profile prolog" "$(median_ms 300 "$program $plain --profile prolog")"
