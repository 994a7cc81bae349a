# shellcheck shell=bash
# An imported nhc.conf against NHC itself, from the checkout that NHC_DIR names.
: "${program:?}" "${work:?}" "${project:?}"

conf=${CLUSTER_CHECK_SHARED:-$project/../shared}/bench/nhc.conf
if [[ ! -x ${NHC_DIR:-}/nhc || ! -f $conf ]]; then
    say "skipped nhc: it needs NHC_DIR to name a checkout of LBNL NHC, and ../shared/bench/nhc.conf"
    return 0
fi
"$program" import-nhc "$conf" -o "$work/nhc.toml" 2>/dev/null
ours="$program --config $work/nhc.toml --profile nhc --plugin-dir $work/plugins --state-dir $work/state"
# Without the last two, NHC would find an installed scheduler and talk to it.
theirs="setsid -w $NHC_DIR/nhc -c $conf -l - INCDIR=$NHC_DIR/scripts NHC_RM=none MARK_OFFLINE=0"

# compare WHAT RUNS: NHC stops at its first failure, so only runs that pass can be compared.
compare() {
    local command our_ms their_ms
    for command in "$ours" "$theirs"; do
        $command >"$work/said" 2>&1 || { say "this fails here: $command"$'\n'"$(<"$work/said")" && exit 1; }
    done
    our_ms=$(median_ms $(($2 * 5)) "$ours")
    their_ms=$(median_ms "$2" "$theirs")
    row "$1" "$our_ms" ms NHC "$their_ms"
    LC_ALL=C printf '    %.1f times faster\n' "$(jq -n "$their_ms / $our_ms")"
}

compare "imported nhc.conf" 20

sleepers=()
trap 'kill "${sleepers[@]}"' EXIT
while ((${#sleepers[@]} < 2000)); do
    sleep 600 >/dev/null 2>&1 &
    sleepers+=($!)
done
compare "imported nhc.conf, 2,000 more processes" 10
