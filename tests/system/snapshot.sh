# shellcheck shell=bash disable=SC2154,SC2016
# snapshot and --replay, and baseline.

timeless() { jq -c 'del(.duration_ms, .results[].duration_ms, .time)' "$work/out"; }
verdicts() { json '.results[] | [.check, .name, .status, (.findings[] | .code, .subject, .waived)] | @json'; }

test_a_replay_gives_the_recorded_report_anywhere() {
    need_root
    script plugins/site "touch $work/ran" 'echo "scratch is slow"; exit 2'
    script plugins/hangs 'exec sleep 60'
    cat >site.toml <<'TOML'
check = [{id = "fs.mounts", path = "/nowhere", action = "hold"}, {id = "plugin.hangs", timeout = "300ms"}]
waiver = [{check = "plugin.site", reason = "known"}]
TOML
    local asked=(--config site.toml --plugin-dir plugins --state-dir state --events 600 --set limits.memlock.min=unlimited)
    run prlimit --nofile=500 cluster-check --format json "${asked[@]}"
    local live
    live=$(verdicts)
    run prlimit --nofile=500 cluster-check snapshot -o node.snapshot "${asked[@]}"
    expect_status 0
    rm -r plugins site.toml ran
    hostname elsewhere

    check --replay node.snapshot
    expect_status 1
    expect_equal "$(verdicts)" "$live"
    expect_json '.host != "elsewhere" and result("limits.files").facts.soft == 500'
    [[ ! -e ran ]] || fail "the replay ran a plugin"

    check --replay node.snapshot limits.files --set limits.files.min=100 --events 1
    expect_verdict limits.files pass
    check --replay node.snapshot fs.mounts --set fs.mounts.path=/never/asked
    expect_out "the snapshot did not record this"

    # An older version read less. Its verdict stands, unless the question has changed.
    jq -c '.version = "0.0.1" | del(.checks[].tape["read /proc/self/limits"])' node.snapshot >old.snapshot
    check --replay old.snapshot
    expect_equal "$(verdicts)" "$live"
    expect_out "as version 0.0.1 judged it"
    check --replay old.snapshot limits.files --set limits.files.min=100
    expect_verdict limits.files "error unreadable"
}

test_a_replay_of_a_tree_is_the_same_to_the_letter() {
    tree x86-ib-edac-pcie
    check --sysroot "$tree" --profile full
    local direct
    direct=$(timeless)
    cluster-check snapshot --sysroot "$tree" --profile full -qo - >tree.snapshot
    check --replay - <tree.snapshot
    expect_equal "$(timeless)" "$direct"
}

test_a_snapshot_holds_no_secret() {
    need_root
    printf 'SERVER localhost 0 27000\nFEATURE f v 1.0 permanent 1 SIGN=SECRET-KEY\n' >site.lic
    printf 'password = SECRET-LINE\nsetting = on\n' >site.conf
    background bash -c 'exec -a "sleep --token=SECRET-ARGUMENT" sleep 60'
    cat >site.toml <<TOML
# SECRET-COMMENT
check = [{id = "daemon.running", process = "no-such"}, {id = "process.usage", max_age = "1ms"},
         {id = "file.contents", path = "$work/site.conf", match = "setting*"}]
TOML
    API_TOKEN=SECRET-VALUE LM_LICENSE_FILE=$work/site.lic run cluster-check snapshot -o - --config site.toml --state-dir state
    expect_status 0
    expect_out localhost:27000
    expect_no_out SECRET
    expect_no_out API_TOKEN
}

test_a_bad_snapshot_is_refused_with_the_reason() {
    cluster-check snapshot limits -qo good
    head -c 900 good >short
    jq '.format = 2' good >newer
    jq '.checks = 5' good >mangled
    gzip -k good
    cluster-check limits --format json -o report || true
    truncate -s 257M huge
    local file words
    while read -r file words; do
        run cluster-check --replay "$file"
        expect_status 2
        expect_err "$file: $words"
    done <<'CASES'
short a truncated or damaged snapshot
newer a snapshot of format 2
mangled a damaged snapshot
good.gz it is compressed
report not a snapshot
/dev/zero not a snapshot
huge larger than the limit of 256 MiB
none No such file
CASES
}

test_this_machine_passes_its_own_baseline() {
    need_root
    run cluster-check baseline -o base.toml --state-dir state
    expect_status 0
    grep -q 'id = "cpu.topology"' base.toml
    check --config base.toml
    expect_status 0
}

test_a_baseline_notices_what_is_lost() {
    tree_copy x86-mlx4-phi
    cluster-check baseline --sysroot "$tree" -o base.toml
    check --sysroot "$tree" --config base.toml
    expect_status 0
    echo '40 Gb/sec (4X QDR)' >"$tree/sys/class/infiniband/mlx4_0/ports/1/rate"
    sed -i '/ nfs /d' "$tree/proc/mounts"
    sed -i 's/^MemTotal: .*/MemTotal: 28700000 kB/' "$tree/proc/meminfo"
    check --sysroot "$tree" --config base.toml
    expect_equal "$(json '[.results[] | select(.status == "fail") | .check] | join(" ")')" "fabric.ports fs.mounts memory.size"
}
