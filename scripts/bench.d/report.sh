# shellcheck shell=bash
# Merging saved reports, against jq reading the same file.
: "${program:?}" "${plain:?}" "${work:?}"

# This machine's own report, under many names. As on real nodes, each has its own durations,
# metrics, size of memory, and numbers in its findings. awk fills in the marks that jq leaves.
# shellcheck disable=SC2086
{ "$program" $plain --format json || true; } | jq -c '.host = "cn@N@" | .results[] |= (
    .duration_ms = "@0.1@" | .metrics[] |= "@\(floor).@" | .findings[].observed += " (@N@)" |
    if .facts.total_kib then .facts.total_kib = "@263@" else . end)' |
    sed -E 's/"@([0-9.]+)@"/\1@N@/g' >"$work/template"
save_reports() {
    awk -F @N@ -v count="$1" '{ for (n = 1; n <= count; ++n) {
        for (i = 1; i < NF; ++i) printf "%s%06d", $i, n
        print $NF } }' "$work/template" >"$work/reports"
}

merge="$program report $work/reports"
save_reports 10000
small=$(median_ms 5 "$merge")
row "report of 10,000 nodes" "$small" ms "jq -c .status" "$(median_ms 3 "jq -c .status $work/reports")"
# shellcheck disable=SC2086
row "report of 10,000 nodes, peak memory" "$(peak_mb $merge)" MB "the limit" 256
save_reports 100000
row "report of 100,000 nodes" "$(median_ms 3 "$merge")" ms "10 x that of 10,000" "$(jq -n "10 * $small")"
rm "$work/reports"
