# shellcheck shell=bash
# What runs before every job, against a program that does nothing.
: "${program:?}" "${plain:?}"

nothing=$(median_ms 300 /bin/true)
row "default run" "$(median_ms 300 "$program $plain")" ms /bin/true "$nothing"
row "--profile prolog" "$(median_ms 300 "$program $plain --profile prolog")" ms /bin/true "$nothing"
row "preflight of mpirun and perf stat" \
    "$(median_ms 100 "$program preflight $plain -- mpirun -n 2 perf stat /bin/true")" ms /bin/true "$nothing"
# shellcheck disable=SC2086
row "default run, peak memory" "$(peak_mb "$program" $plain)" MB /bin/true "$(peak_mb /bin/true)"
