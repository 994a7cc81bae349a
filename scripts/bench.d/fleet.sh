# shellcheck shell=bash
# fleet over 64 ssh hosts, against the bare launcher running the same checks. The aim is 1.15.
: "${program:?}" "${plain:?}" "${project:?}" "${work:?}"

if ((EUID != 0)); then
    say "skipped the workload fleet: the ssh lab needs root"
    return
fi
lab=$project/tests/lab/ssh.sh nodes='node[001-064]'
trap '"$lab" down "$work/lab"' EXIT
"$lab" up "$work/lab" 64
inside="$lab exec $work/lab"

for via in clush pdsh; do
    ours="$inside $program fleet --via $via -w $nodes --node-timeout 5m $plain"
    bare="$inside env PDSH_RCMD_TYPE=ssh $via -w $nodes $program --format json $plain"
    # A run in which nodes stay silent would prove nothing.
    # shellcheck disable=SC2086
    [[ $(set -f && $ours --format json | jq .answered) == 64 ]] || { say "not all nodes answered" && exit 1; }
    row "fleet over 64 ssh hosts, via $via" "$(median_ms 5 "$ours")" ms "bare $via" "$(median_ms 5 "$bare")"
done
