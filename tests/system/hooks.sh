# shellcheck shell=bash
# Each hook against its scheduler's contract, with stand-ins for the scheduler's commands.
: "${project:?}" "${work:?}"
# shellcheck source=tests/support/hooks.sh
source "$project/tests/support/hooks.sh"

# settle LINE...: a site whose node is healthy while $work/ok exists.
settle() { site_config "$work/ok" 'spread = 0' "$@" '[scheduler]' "bin_dir = \"$work/scheduler\""; }

start_site() {
    hook_site
    settle "$@"
    touch ok calls
}

# hook NAME ARGS...: with no environment at all.
hook() { run env -i "$hooks/$1" "${@:2}"; }

# stand_in NAME LINE...: a scheduler's command that notes its arguments in $work/calls.
stand_in() { script "scheduler/$1" "cd $work" "echo \"$1 \$*\" >>calls" "${@:2}"; }

# shellcheck disable=SC2016
stand_in_slurm() {
    stand_in sinfo 'if [ -s reason ]; then echo "cn001|all|drained|$(cat reason)"; else echo "cn001|all|mixed-|none"; fi'
    stand_in scontrol 'printf %s "${4#Reason=}" >reason'
}

test_a_passing_prologue_asks_nobody() {
    start_site
    stand_in_slurm
    for name in slurm-prolog slurm-epilog slurm-task-prolog pbs flux sge-prolog lsf torque; do
        hook "$name"
        expect_equal "$name $status $(cat out err calls)" "$name 0 "
        expect_log "$name on cn001: ran 3 checks"
    done
}

test_every_hook_has_a_link_and_a_snippet() {
    start_site
    run cluster-check hook
    expect_status 2
    local names name
    names=$(sed 's/.*: //; s/,//g' err | xargs -n 1 | sort)
    expect_equal "$(ls "$hooks")" "$names"
    for name in $names; do
        grep -q "libexec/cluster-check/$name\b" "$project/docs/hooks.md" || fail "no snippet for $name"
        hook "$name" --dry-run
        expect_out "$name on cn001: ran"
    done
    # A site's own link to a hook is that hook, whatever it is called.
    mkdir prolog.d
    ln -s ../libexec/cluster-check/flux prolog.d/cluster-check
    run prolog.d/cluster-check --dry-run
    expect_out "flux on cn001: ran"
}

test_dry_run_observe_and_pause_change_nothing() {
    start_site '[[check]]' 'id = "file.test"' "path = \"$work/ok\"" "repair = [\"touch\", \"$work/repaired\"]"
    stand_in_slurm
    rm ok
    hook slurm-prolog --dry-run --repair
    expect_status 0
    expect_out "would drain: cluster-check: file.test $work/ok"
    hook torque --dry-run
    expect_out "would answer: ERROR cluster-check: file.test $work/ok"
    [[ ! -e /run/cluster-check/hook-slurm.json && ! -e /var/lib/cluster-check ]] || fail "a dry run left state"

    install -D /dev/null /run/cluster-check/pause
    hook slurm-prolog --repair
    expect_status 0
    expect_log "only observing, while /run/cluster-check/pause exists"
    run as_user "$hooks/lsf"
    expect_status 0
    expect_err "would stop the job"
    rm /run/cluster-check/pause

    printf '%s\n' '[hook.slurm-prolog]' 'mode = "observe"' >/etc/cluster-check/conf.d/z.toml
    hook slurm-prolog --repair
    expect_status 0
    expect_log "slurm-prolog on cn001: would drain"
    sed -i s/observe/obsrve/ /etc/cluster-check/conf.d/z.toml
    hook slurm-prolog --repair
    expect_status 0
    rm /etc/cluster-check/conf.d/z.toml
    [[ ! -e reason && ! -e repaired ]] || fail "something was changed"

    hook slurm-health --repair --format json -o report.json
    [[ -s reason && -e repaired ]] || fail "enforcing changed nothing"
    expect_equal "$(jq -r .status report.json)" fail
}

test_trouble_lets_the_job_run_unless_fail_closed() {
    need_plain_build
    start_site
    stand_in_slurm
    # Signals the checker: of the command's ancestors that are this program, the last but one.
    # shellcheck disable=SC2016
    script hit 'next=$PPID' "while [ /proc/\$next/exe -ef $work/bin/cluster-check ]; do" \
        '    checker=$top top=$next next=$(cut -d" " -f4 "/proc/$next/stat")' 'done' 'kill "-$1" "$checker"'
    troubles() {
        settle 'fail_after = "soon"'
        hook slurm-prolog
        expect_status "$1"
        expect_err "broken config"
        settle '[[check]]' 'id = "command.run"' "argv = [\"$work/hit\", \"SEGV\"]"
        hook slurm-prolog
        expect_status "$1"
        expect_err "the checker crashed with signal 11"
        hook slurm-epilog
        expect_status 0
        settle '[[check]]' 'id = "command.run"' "argv = [\"$work/hit\", \"STOP\"]"
        hook slurm-prolog --deadline 2s
        expect_status "$1"
        expect_err "the checker gave no answer"
        settle
        hook slurm-prolog --host cn002
        expect_status "$1"
        expect_err "it lists no node 'cn002'"
    }
    ulimit -c 0
    rm ok
    troubles 0
    expect_log "daemon.err cluster-check"
    hook slurm-prolog --no-such-option
    expect_status 0
    expect_log "unknown option '--no-such-option'"
    printf '%s\n' '[hook.slurm-prolog]' 'fail_closed = true' '[hook.slurm-epilog]' 'fail_closed = true' \
        >/etc/cluster-check/conf.d/z.toml
    troubles 1
    [[ ! -e reason ]] || fail "the node was drained"
}

test_a_mistake_in_one_entry_leaves_the_others_their_say() {
    start_site 'resume_after = 1' '[[check]]' 'id = "fs.mounts"' 'path = "/"' 'tpye = "nfs"'
    stand_in_slurm
    rm ok
    hook slurm-prolog
    expect_status 1
    touch ok
    hook slurm-health
    expect_status 3
    expect_err "stays drained, as the config is broken"
    settle 'resume_after = 1'
    echo '{"version"' >/run/cluster-check/hook-slurm.json
    hook slurm-health
    expect_err "starting afresh"
    expect_equal "$(tail -n 1 calls)" "scontrol update NodeName=cn001 State=UNDRAIN"
}

test_a_jobs_environment_steers_nothing() {
    start_site '[[check]]' 'id = "command.run"' "argv = [\"$work/spy\"]"
    stand_in_slurm
    stand_in sinfo 'env >seen-by-sinfo' 'echo "cn001|all|idle|none"'
    # shellcheck disable=SC2016
    script spy "{ env; pwd; tr '\\0' '\\n' </proc/\$PPID/environ | grep ^LD_; } >$work/seen; true"
    mkdir -p job/cluster-check
    printf '%s\n' '[[waiver]]' 'check = "file.test"' 'reason = "mine"' |
        tee job/cluster-check/config.toml >job/slurm.conf
    script job/sinfo "touch $work/steered"
    chown -R 65534 job
    rm ok
    local name job=$work/job
    for name in slurm-prolog sge-prolog lsf; do
        run env -C job CLUSTER_CHECK_CONFIG="$job/cluster-check/config.toml" XDG_CONFIG_HOME="$job" \
            XDG_RUNTIME_DIR="$job" HOME="$job" PATH="$job" TMPDIR="$job" HWLOC_XMLFILE="$job" \
            SLURM_CONF="$job/slurm.conf" SINFO_PARTITION="$job" LD_LIBRARY_PATH="$job" "$hooks/$name"
        expect_out "cluster-check: file.test"
        ! grep -F "$job" seen seen-by-sinfo || fail "$name passed the job's environment on"
    done
    [[ ! -e steered ]] || fail "the job's sinfo ran"

    touch slurm.conf
    run env -i SLURM_CONF="$work/slurm.conf" "$hooks/slurm-prolog"
    grep -qx "SLURM_CONF=$work/slurm.conf" seen-by-sinfo || fail "slurmd's own config was dropped"
}

test_task_prolog_judges_the_jobs_variables_but_not_limits() {
    start_site
    run prlimit --nofile=64 env -i OMP_NUM_THREADS=9999 "$hooks/slurm-task-prolog" limits.files mpi.env \
        --set limits.files.min=4096
    expect_status 0
    expect_out "9999 threads"
    expect_no_out limits.files
    ! grep -v '^print cluster-check: ' out err || fail "a line is no print command"
}

test_grid_engine_and_lsf() {
    start_site
    rm ok
    hook sge-prolog
    expect_status 99
    hook lsf
    expect_status 1

    coproc env -i "$hooks/sge-load-sensor"
    local sensor=$COPROC_PID
    report() {
        local line
        echo >&"${COPROC[1]}"
        for _ in 1 2 3 4; do read -r -t 20 line <&"${COPROC[0]}" && echo "$line"; done >out
    }
    report
    expect_out "cn001:cluster_check_failed:1"
    grep -qE '^cn001:cluster_check_reason:file\.test[^ :]*$' out || fail "the reason has blanks or colons"
    touch ok
    report
    expect_out "cn001:cluster_check_failed:1"
    report
    expect_equal "$(xargs <out)" "begin cn001:cluster_check_failed:0 cn001:cluster_check_reason:none end"
    echo quit >&"${COPROC[1]}"
    wait "$sensor"
}

test_torque_and_problem_detector() {
    need_plain_build
    start_site 'resume_after = 1' 'hold_after = 2'
    hook node-problem-detector
    expect_equal "$status $(<out)" "0 no fault"
    settle '[[check'
    hook node-problem-detector
    expect_status 2
    hook torque
    expect_equal "$(<out)" ""

    settle 'resume_after = 1' 'hold_after = 2'
    rm ok
    hook node-problem-detector
    expect_status 1
    [[ $(<out) == file.test* && $(wc -c <out) -le 81 ]] || fail "not 80 bytes that name the check"
    hook torque
    expect_equal "$status $(cut -d' ' -f1-3 out)" "0 ERROR cluster-check: file.test"

    # Silence would resume the node.
    touch ok
    chmod 666 /etc/cluster-check/config.toml
    hook torque
    expect_out ERROR
    chmod 644 /etc/cluster-check/config.toml
    hook torque --no-such-option
    expect_out ERROR
    # One descriptor is free: enough to read the mark, but not to start the checker.
    run prlimit --nofile=4 "$hooks/torque" 3<&-
    expect_out ERROR
    hook torque
    expect_equal "$(<out)" ""

    rm ok
    hook torque
    touch ok
    rm -r /run/cluster-check
    hook torque
    expect_out "ERROR cluster-check: hold: file.test"
    rm /var/lib/cluster-check/torque.drained
    hook torque
    expect_equal "$(<out)" ""

    rm ok
    mount -o remount,ro /var/lib
    hook torque
    expect_out "ERROR cluster-check: file.test"
}

# shellcheck disable=SC2016
test_pbs() {
    start_site 'resume_after = 1'
    stand_in pbsnodes 'case $1 in' \
        '-o | -r) printf %s "$3" >reason ;;' \
        '-a) printf "%s\n" "vnode state" "----- -----" "cn001 free" "cn002 free" ;;' \
        '-l) cat others; [ ! -s reason ] || echo "cn001                offline $(cat reason)" ;;' \
        '*) echo "$1"; echo "     Mom = $1"' \
        '   if [ -s reason ]; then echo "     state = job-busy,offline"; echo "     comment = $(cat reason)"' \
        '   else echo "     state = free"; fi ;;' 'esac'
    rm ok
    echo "cn002                offline cluster-check: fs.mounts /home: gone" >others
    hook pbs
    expect_status 0
    expect_err "has drained 1 of the 2 nodes"
    echo "cn002                down,offline new DIMM" >others
    hook pbs
    expect_status 1
    [[ $(<reason) == "cluster-check: file.test "* && $(wc -c <reason) -le 79 ]] || fail "comment: $(<reason)"
    touch ok
    hook pbs --periodic
    expect_equal "$(tail -n 1 calls)" "pbsnodes -r -C  cn001"
}

# shellcheck disable=SC2016
test_flux() {
    start_site 'resume_after = 1'
    stand_in flux 'case $2 in' 'drain | undrain) printf %s "$4" >reason ;;' \
        'status) [ ! -s reason ] || echo "cn001|draining|$(cat reason)"' \
        '   echo "cn[001-004]|allocated|"; echo "cn000|exclude|"; echo "|drained|" ;;' 'esac'
    rm ok
    hook flux
    expect_status 1
    grep -q "^flux resource drain cn001 cluster-check: file.test" calls || fail "not drained: $(<calls)"
    touch ok
    hook flux
    expect_equal "$status $(cut -c1-14 reason)" "0 cluster-check:"
    hook flux --periodic
    expect_equal "$(tail -n 1 calls)" "flux resource undrain cn001"
}
