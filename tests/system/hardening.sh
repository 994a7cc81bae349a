# shellcheck shell=bash disable=SC2016
# Starved, cornered or fed too much, it still answers; and root trusts nothing of a user's.

# A whole report, in which nothing that was merely out of reach has become a failure of the node.
expect_sober_report() {
    expect_json '.results | length > 20'
    expect_json '[.results[] | select(.scope == "node" and .status == "fail")] == []'
    expect_json '[.results[].findings[] | select(.code == "crash" or .code == "not-run")] == []'
}

test_it_answers_in_64_mb_of_address_space() {
    need_plain_build
    run prlimit --as=$((64 << 20)) cluster-check --format json --state-dir state
    expect_sober_report
    expect_json 'result("memory.size").status == "pass" and result("cpu.topology").status == "pass"'
}

test_it_answers_with_no_environment_and_no_streams() {
    run env -i "$(command -v cluster-check)" --format json --state-dir state
    expect_sober_report
    cluster-check --format json --state-dir state -o report <&- >&- 2>&- || true
    mv report out
    expect_sober_report
}

test_it_answers_on_a_full_or_read_only_disk() {
    need_root
    mkdir disk
    mount -t tmpfs -o size=4k,mode=755 tmpfs disk
    on_exit umount "$work/disk"
    head -c 4096 /dev/zero >disk/filler
    TMPDIR=$work/disk run cluster-check --format json --state-dir disk/state
    expect_sober_report
    expect_equal "$(find disk -type f)" disk/filler
    run cluster-check --state-dir state -o disk/report limits.memlock
    expect_status 3
    expect_err "No space left"
    mount -o remount,ro disk
    TMPDIR=$work/disk run cluster-check --format json --state-dir disk/other
    expect_sober_report
}

test_without_sys_hardware_is_an_error() {
    need_root
    mount -t tmpfs tmpfs /sys
    check
    expect_sober_report
    local id
    for id in cpu.topology fabric.ports gpu.health pci.links memory.ecc net.links udev.devices; do
        expect_json "result(\"$id\").status == \"error\""
    done
    check fabric.ports --set fabric.ports.min_active=1
    expect_status 3
}

test_without_proc_it_still_answers() {
    need_root
    need_plain_build
    mount -t tmpfs tmpfs /proc
    check
    expect_sober_report
    expect_json '[result("memory.size", "limits.files", "perf.ptrace").status] == ["error", "error", "error"]'
}

test_it_never_counts_up_to_the_limit_on_descriptors() {
    need_programs strace
    need_plain_build
    local most=1073741816
    prlimit --nofile=$most true 2>/dev/null || most=$(ulimit -Hn)
    script plugins/one 'echo fine'
    # Also on a kernel too old for close_range.
    run prlimit --nofile="$most" strace -f -o calls -e trace=close,close_range -e inject=close_range:error=ENOSYS \
        cluster-check --format json --state-dir state --plugin-dir plugins
    expect_sober_report
    (($(grep -c EBADF calls) < 100)) || fail "it closed descriptors that it never had"
}

# refused MESSAGE ARGUMENT...: within 10 s of CPU time and 1 GiB.
refused() {
    run prlimit --cpu=10 --as=$((1 << 30)) timeout 60 cluster-check "${@:2}"
    ((status == 2 || status == 3)) || fail "status $status from ${*:2}"
    grep -qF -- "$1" out err || fail "no '$1' from ${*:2}"
}

repeated() { head -c "$2" /dev/zero | tr '\0' "$1"; }

test_input_past_a_limit_is_refused_at_once() {
    need_plain_build
    local as=(--state-dir state)
    repeated '#' 5M >big.toml
    refused "limit of 4 MiB" --config big.toml
    refused "limit of 4 MiB" --config /dev/stdin </dev/zero
    refused "limit of 4 MiB" import-nhc /dev/zero
    { echo -n 'a = ' && repeated '[' 1M; } >deep.toml
    refused "32" --config deep.toml
    { repeated a 100K | sed 's/a/a./g' && echo 'a = 1'; } >dotted.toml
    refused "limit of 32" --config dotted.toml
    refused "limit of 32" daemon --set "daemon.running.process=/$(repeated '(' 50K)a$(repeated ')' 50K)/"
    refused "limit of" daemon --set 'daemon.running.process=/((a{999}){999}){999}/'
    refused "limit of" report -w 'cn[1-99999999999]' /dev/null
    refused "limit of" report -w 'a[1-9999]b[1-9999]c[1-9999]d[1-9999]e[1-9999]' /dev/null
    refused "limit of 64 MiB" fleet --nodes-file /dev/zero
    truncate -s 300M huge
    refused "limit of 256 MiB" --replay huge
    refused "not a snapshot" --replay /dev/zero
    { echo -n '{"kind":"snapshot","a":' && repeated '[' 1M; } >deep.json
    refused "limit of 32" --replay deep.json
    refused "limit of 32" report deep.json
    refused "limit of 16 MiB" report /dev/zero
    refused "limit of 1 MiB" "${as[@]}" command --set 'command.run.argv=cat /dev/zero'
    run prlimit --cpu=10 --as=$((1 << 30)) cluster-check "${as[@]}" mpi.hostfile --hostfile huge
    expect_out "limit of 64 MiB"
}

test_root_runs_and_loads_nothing_of_a_users() {
    need_root
    script theirs/tool "touch $work/ran"
    cp "$tools/libnvml.so" theirs/libhwloc.so.15
    chown 65534 theirs
    PATH=$work/theirs:$PATH check command --set command.run.argv=tool
    expect_verdict command.run "error unreadable"
    expect_out "theirs belongs to user 65534"
    check command --set command.run.argv=false --set "command.run.repair=$work/theirs/tool" --repair
    expect_json 'result("command.run").repair.outcome | contains("belongs to user")'
    [[ ! -e ran ]] || fail "a user's program ran as root"
    LD_LIBRARY_PATH=$work/theirs check cpu.topology
    expect_out "theirs belongs to user 65534"

    chown 999 theirs
    check command --set "command.run.argv=$work/theirs/tool"
    expect_verdict command.run pass
    chmod g+w theirs/tool
    check command --set "command.run.argv=$work/theirs/tool"
    expect_verdict command.run pass
    chgrp 100 theirs/tool
    check command --set "command.run.argv=$work/theirs/tool"
    expect_out "tool is writable by its group"
}

test_root_writes_through_no_users_link() {
    need_root
    mkdir theirs
    echo precious >victim
    ln -s ../victim theirs/report
    ln -s .. theirs/folder
    chown -h 65534 theirs theirs/*
    local path
    for path in theirs/report theirs/folder/victim; do
        run cluster-check limits.memlock -o "$path"
        expect_status 3
        expect_err "another user's link"
    done
    ln -s "$work" theirs/state && chown -h 65534 theirs/state
    cluster-check kernel.log --state-dir theirs/state >out || true
    expect_equal "$(cat victim)$(find . -name '*.json')" precious
    run cluster-check limits.memlock -o theirs/new
    expect_status 0
}

test_a_short_soak_leaves_nothing() {
    need_root
    "$project/scripts/soak" 30 "$(command -v cluster-check)" >out 2>err || fail "the soak found a leak"
}
