# shellcheck shell=bash
# The speed tests against likwid-bench's best double-precision kernels on the same CPUs. Both must
# reach a ratio of 0.95. The two take turns, and each one's best run counts.
: "${program:?}" "${plain:?}"

threads=$(nproc)
# Our tests leave out the time in which they were kept waiting, and likwid-bench does not.
awk '$1 >= 1 { print "the load is " $1 ", so these ratios may say little" }' /proc/loadavg >&2

# shellcheck disable=SC2086
ours() { "$program" $plain --format json "$1" | jq -e ".results[0].metrics.$2"; }

# theirs KERNEL SIZE ITERATIONS LABEL: in G a second; nothing if this processor lacks the kernel's
# instructions.
theirs() {
    { likwid-bench -t "$1" -w "N:$2:$threads" -i "$3" || true; } 2>/dev/null |
        awk -v label="$4:" -v kernel="$1" '$1 == label { print $2 / 1000, kernel }'
}

# compare CHECK METRIC UNIT FAMILY SIZE ITERATIONS LABEL
compare() {
    local kernel kernels ours=() theirs=() best _
    kernels=$(likwid-bench -a | awk -v family="^$4" '$1 ~ family && $1 !~ /_sp(_|$)/ { print $1 }')
    for _ in 1 2 3 4 5; do
        ours+=("$(ours "$1" "$2")")
        for kernel in $kernels; do theirs+=("$(theirs "$kernel" "${@:5}")"); done
        # After the first turn, only the three best go on.
        kernels=$(printf '%s\n' "${theirs[@]}" | sort -gr | awk 'NF && !seen[$2]++ && n++ < 3 { print $2 }')
    done
    read -r best kernel <<<"$(printf '%s\n' "${theirs[@]}" | sort -gr)"
    row "$1, $threads threads" "$(printf '%s\n' "${ours[@]}" | jq -s max)" "$3" "$kernel" "$best"
}

# Arrays far beyond the caches for the one, and within the first cache for the other.
cache_mb=$(lscpu --bytes --caches=ALL-SIZE | awk '{ sum += $1 } END { print int(sum / 1e6) }')
compare bench.memory gb_per_s GB/s stream "$((cache_mb > 64 ? 16 * cache_mb : 1024))MB" 10 MByte/s
compare bench.flops gflops GFLOP/s peakflops "$((16 * threads))kB" 100000 MFlops/s
