# shellcheck shell=bash
# The hooks under real slurmctld and slurmd. A node is healthy while its /var/tmp/ok exists.
: "${project:?}" "${work:?}" "${lab:?}"
# shellcheck source=tests/support/hooks.sh
source "$project/tests/support/hooks.sh"

slurm() { "$lab/slurm.sh" exec "$work/lab" "$@"; }

# start_cluster NODES DRAIN_LINE...: with every hook but the health check.
start_cluster() {
    need_programs slurmctld slurmd munged sinfo
    hook_site
    site_config /var/tmp/ok "${@:2}"
    # At an interval of 1, slurmctld never gets round to the ping that a resumed node needs.
    HEALTH_INTERVAL=2 EXTRA_CONF=$'RebootProgram=/bin/true\nSchedulerParameters=sched_interval=1,batch_sched_delay=0,nohold_on_prolog_fail' \
        "$lab/slurm.sh" up "$work/lab" "$1"
    on_exit "$lab/slurm.sh" down "$work/lab"
    ln -s /var/tmp/state /run/cluster-check
    local folder
    for folder in "$work"/lab/nodes/*/tmp; do mkdir "$folder/state" && touch "$folder/ok"; done
    ln -s "$hooks/slurm-prolog" "$work/lab/hooks/prolog"
    ln -s "$hooks/slurm-epilog" "$work/lab/hooks/epilog"
}

start_health_checks() { ln -s "$hooks/slurm-health" "$work/lab/hooks/health"; }
spoil() { rm "$work/lab/nodes/$1/tmp/ok"; }
cure() { touch "$work/lab/nodes/$1/tmp/ok"; }
reason() { slurm sinfo -h -n "$1" -o %E; }
has_reason() { [[ $(reason "$1") == "$2"* ]]; }
is_idle() { [[ $(slurm sinfo -h -n "$1" -o '%t %E') == 'idle none' ]]; }
drained() { slurm sinfo -hN -t drain -o %N | wc -l; }
one_is_left() { [[ $(slurm ps -eo state,args | grep -c '^[^Z].*/hooks/[a-z]*log$') == 1 ]]; }
job_on() { slurm srun -I20 -w "$1" "${@:2}"; }

# on_node NODE COMMAND...: as slurmd would start it.
on_node() {
    slurm nsenter -t "$(<"$work/lab/nodes/$1/slurmd.pid")" --mount --uts \
        env -i "SLURMD_NODENAME=$1" "${@:2}"
}

test_fault_cure_and_an_administrators_drain() {
    start_cluster 3 'max_drained = "100%"'
    expect_equal "$(job_on node001 hostname)" node001
    expect_log "slurm-prolog on node001, job 1: ran"

    # The prologue drains, and the job runs elsewhere.
    eventually is_idle node001
    spoil node001
    run job_on node001 touch "$work/ran"
    [[ $status != 0 && ! -e ran ]] || fail "the job ran on the faulty node"
    expect_equal "$(reason node001)" \
        "cluster-check: file.test /var/tmp/ok: no such file or folder (expected it exists) [c90103]"
    expect_log "drained: cluster-check: file.test"
    expect_equal "$(slurm srun -I20 hostname)" node002

    # The epilogue drains for what a job has left behind.
    job_on node003 rm /var/tmp/ok
    eventually has_reason node003 "cluster-check: file.test"

    slurm scontrol update NodeName=node002 State=DRAIN Reason="new BIOS | ask Kim"
    spoil node002
    start_health_checks
    expect_log "not ours to change (new BIOS | ask Kim); it also fails file.test"
    cure node002

    # As after a reboot, only the reason is left.
    rm "$work"/lab/nodes/node003/tmp/state/*.json
    cure node001
    cure node003
    expect_log "slurm-health on node001: stays drained: clean run 1 of 2"
    eventually is_idle node001
    eventually is_idle node003
    # Now, so that no health check still has the old config when the next fault comes.
    site_config /var/tmp/ok 'max_drained = "100%"' 'hold_after = 2' 'resume_after = 1'
    expect_equal "$(job_on node001 hostname)" node001
    expect_equal "$(reason node002)" "new BIOS | ask Kim"

    # The health check drains too, and a hold stays when the state is lost.
    spoil node001
    eventually has_reason node001 "cluster-check: hold: file.test"
    cure node001
    rm "$work"/lab/nodes/node001/tmp/state/*.json
    for _ in 1 2; do run on_node node001 "$hooks/slurm-health"; done
    expect_err "held until a person resumes it"
    has_reason node001 "cluster-check: hold:"
}

test_reboots() {
    start_cluster 3 'max_drained = "100%"' 'resume_after = 1'
    local node ours
    # Reboots that wait for a job to end leave a node in service, with a reason.
    for node in node002 node003; do
        slurm sbatch -Q -o /dev/null -w "$node" --wrap 'touch /var/tmp/busy; sleep 300'
        eventually test -e "$work/lab/nodes/$node/tmp/busy"
        spoil "$node"
    done
    slurm scontrol reboot reason="new kernel" node002
    slurm scontrol reboot node003
    # Not through a job: Slurm itself drops the reason when it starts one.
    run on_node node002 "$hooks/slurm-prolog"
    expect_status 0
    expect_err "not drained, as that would replace the reason 'new kernel'"
    expect_equal "$(drained)" 0
    run on_node node003 "$hooks/slurm-prolog"
    expect_status 1
    has_reason node003 "cluster-check: file.test"

    # What Slurm adds to our reason does not keep the node. What a person adds does.
    spoil node001
    run on_node node001 "$hooks/slurm-health"
    cure node001
    ours=$(reason node001)
    slurm scontrol update NodeName=node001 Reason="$ours -- keep, new DIMM"
    rm "$work"/lab/nodes/node001/tmp/state/*.json
    run on_node node001 "$hooks/slurm-health"
    expect_equal "$(reason node001)" "$ours -- keep, new DIMM"
    slurm scontrol update NodeName=node001 Reason="$ours : Not responding"
    run on_node node001 "$hooks/slurm-health"
    expect_equal "$(reason node001)" none
}

test_broken_config_dead_controller_and_hung_mount() {
    need_programs cc
    start_cluster 2 'max_drained = "100%"' 'max_draned = 1'
    spoil node001
    expect_equal "$(job_on node001 hostname)" node001
    expect_log "broken config: /etc/cluster-check/conf.d/more.toml:3"
    site_config /var/tmp/ok '[[check'
    expect_equal "$(job_on node001 hostname)" node001
    eventually is_idle node001
    cure node001

    # Only the first task of a node speaks, and it cannot be made to say "export".
    site_config $'/var/tmp/a\\nexport EVIL=1' 'fail_after = 99'
    ln -s "$hooks/slurm-task-prolog" "$work/lab/hooks/taskprolog"
    # shellcheck disable=SC2016
    run job_on node002 -n 2 sh -c 'echo "evil=$EVIL."'
    expect_status 0
    expect_equal "$(grep -c '^cluster-check: FAIL on node002: file.test' out) $(grep -cx evil=. out)" "1 2"
    rm "$work/lab/hooks/taskprolog"

    site_config /var/tmp/ok 'max_drained = "100%"' 'timeout_grace = "1h"' \
        '[[check]]' 'id = "fs.mounts"' 'path = "/var/tmp/mnt"' 'hosts = "node001"' 'timeout = "1s"'
    cc -o hungfs "$lab/hungfs.c"
    mkdir "$work/lab/nodes/node001/tmp/mnt"
    on_node node001 "$work/hungfs" /var/tmp/mnt read 20 >mounted 2>&1 &
    eventually grep -q ready mounted
    for _ in 1 2 3; do expect_equal "$(job_on node001 hostname)" node001; done
    expect_log "not yet: a time-out must last"
    eventually one_is_left
    sed -i 's/"1h"/"100ms"/' /etc/cluster-check/conf.d/more.toml
    run on_node node001 "$hooks/slurm-prolog"
    expect_status 1
    has_reason node001 "cluster-check: fs.mounts /var/tmp/mnt:"

    site_config /var/tmp/ok
    spoil node002
    printf '%s\n' MessageTimeout=1 SlurmctldPort=6999 >>"$work/lab/slurm.conf"
    run on_node node002 "$hooks/slurm-prolog"
    expect_status 0
    expect_err "cannot ask or tell the scheduler: sinfo"
}

test_mass_failure_and_many_prologues() {
    start_cluster 8 'max_drained = "25%"' 'spread = "300ms"'
    local node pids=()
    for node in node00{1..8}; do spoil "$node"; done
    # The health check runs once on each node, all at the same moment.
    script "$work/once" 'mkdir /var/tmp/began 2>/dev/null || exit 0' \
        "$hooks/slurm-health" 'touch /var/tmp/ended'
    ln -s "$work/once" "$work/lab/hooks/health"
    for node in node00{1..8}; do eventually test -e "$work/lab/nodes/$node/tmp/ended"; done
    (($(drained) <= 2)) || fail "$(drained) nodes are drained"
    for node in node00{1..3}; do on_node "$node" "$hooks/slurm-health" 2>/dev/null; done
    expect_equal "$(drained)" 2
    expect_log "has drained 2 of the 8 nodes in partition test, and max_drained allows 2"
    # A failing prologue would drain past the guard.
    node=$(slurm sinfo -hN -t idle -o '%N %E' | awk '$2 == "none" { last = $1 } END { print last }')
    expect_equal "$(job_on "$node" hostname)" "$node"
    eventually is_idle "$node"
    expect_equal "$(drained)" 2

    site_config /var/tmp/ok 'max_drained = "100%"' 'fail_after = 30'
    local record=$work/lab/nodes/$node/tmp/state/hook-slurm.json stopped=0 each
    rm "$record"
    for _ in {1..40}; do
        on_node "$node" "$hooks/slurm-prolog" --deadline 1m --timeout 1m >/dev/null 2>&1 &
        pids+=($!)
    done
    for each in "${pids[@]}"; do wait "$each" || stopped=$((stopped + 1)); done
    expect_equal "$stopped $(jq -c '.value | [.format, .failing[0].runs, (.drains_us | length)]' "$record")" \
        "11 [1,40,1]"
    has_reason "$node" "cluster-check: file.test"
}
