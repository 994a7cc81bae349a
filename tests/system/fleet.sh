# shellcheck shell=bash
# shellcheck disable=SC2016  # Scripts for the nodes are quoted whole.
# fleet and preflight --all-nodes, on real sshd, ClusterShell, pdsh, Slurm and mpirun.
: "${work:?}" "${lab:?}" "${tools:?}"

# start_lab ssh|slurm NODES
start_lab() {
    need_root
    rig=$lab/$1.sh
    if [[ $1 == ssh ]]; then need_programs /usr/sbin/sshd clush pdsh; else need_programs slurmd munged; fi
    on_exit "$rig" down "$work/lab"
    "$rig" up "$work/lab" "$2"
}

in_lab() { "$rig" exec "$work/lab" "$@"; }
fleet() { run in_lab cluster-check fleet --state-dir "$work/state" --node-timeout 60s "$@"; }

# expect_reason NODES TEXT: in the last JSON, these nodes gave no answer, for a reason that has TEXT.
expect_reason() {
    [[ $(json ".unanswered[] | select(.nodes == \"$1\") | .reason") == *"$2"* ]] || fail "$1: no '$2'"
}

# Machines for node001 to node006, and $work/as-node, which checks the one of the node that it is on.
# node002 has a dead link and node005 an old BIOS.
plant_faults() {
    local node port
    for node in node00{1..6}; do
        port=trees/$node/sys/class/infiniband/mlx5_0/ports/1
        mkdir -p "$port" "trees/$node/sys/class/dmi/id"
        echo 2.19.0 >"trees/$node/sys/class/dmi/id/bios_version"
        echo '4: ACTIVE' >"$port/state"
        echo '5: LinkUp' >"$port/phys_state"
        echo '200 Gb/sec (4X HDR)' >"$port/rate"
        echo InfiniBand >"$port/link_layer"
        echo 0x7 >"$port/lid"
        echo 0x1 >"$port/sm_lid"
    done
    port=trees/node002/sys/class/infiniband/mlx5_0/ports/1
    echo '1: DOWN' >"$port/state"
    echo '2: Polling' >"$port/phys_state"
    echo 2.17.1 >trees/node005/sys/class/dmi/id/bios_version
    script as-node "exec $work/bin/cluster-check --sysroot $work/trees/\$(hostname) \"\$@\""
    planted=(--remote "$work/as-node" fabric.ports node.inventory)
}

expect_planted_report() {
    expect_status 1
    expect_out "$1 asked, 6 answered, 5 healthy"
    expect_out 'FAIL       node002  fabric.ports  mlx5_0:1'
    expect_out 'DIFFERS    node005  bios 2.17.1; 5 nodes have 2.19.0'
    expect_out "need attention: $2"
}

no_copy_in() { [[ -z $(find "$@" -maxdepth 1 -name 'cluster-check.????????') ]]; }

test_names_the_odd_nodes_over_ssh() {
    start_lab ssh 6
    plant_faults
    local via
    for via in clush pdsh; do
        fleet --via "$via" -w 'node[001-007],refused[1-2]' -w noroute1 -x node007 --save saved "${planted[@]}"
        expect_planted_report 9 'node[002,005],noroute1,refused[1-2]'
        expect_out 'NO ANSWER  refused[1-2]  cannot connect: Connection refused'
        expect_out 'NO ANSWER  noroute1  cannot connect: Network is unreachable'
        expect_equal "$(jq -r .host saved | sort | xargs)" "$(echo node00{1..6} noroute1 refused{1,2})"
        mv out live
        run cluster-check report saved
        expect_equal "$(<out)" "$(<live)"
    done
    run cluster-check report saved --print failed
    expect_equal "$(<out)" node002

    mkdir -p .config/clustershell
    printf '[Main]\ndefault: site\n[site]\nmap: [ $GROUP != rack1 ] || echo "node[001-003]"\n' \
        >.config/clustershell/groups.conf
    fleet -w '@rack1!node003' --print healthy "${planted[@]}"
    expect_equal "$(<out)" node001
    fleet -w @rack2,node001
    expect_status 2
    expect_err 'knows no node in @rack2'
}

test_ships_the_config_and_the_program() {
    start_lab ssh 2
    mkdir 'odd %h $(dir)' tmp
    sed -i "s|^exec |export TMPDIR=$work/tmp\nexec |" lab/login
    local via odd='odd %h $(dir)/it'\''s'
    touch "$odd"
    ln -s "$work/bin/cluster-check" "$odd program"
    {
        printf '[[check]]\nid = "file.test"\nhosts = "node002"\npath = "/no/such"\n'
        seq -f '# %g: longer than a command line may be' 5000
    } >site.toml
    for via in clush pdsh; do
        for how in --copy "--remote=$work/$odd program"; do
            fleet --via "$via" -w 'node[001-002]' "$how" --config <(cat site.toml) --save saved \
                --format json file.test fs.workdir --set "file.test.path=$work/$odd"
            expect_json '.answered == 2 and ([.problems[].nodes] == ["node002"])'
            expect_equal "$(jq -r '.results[] | select(.status == "pass") | .facts.path // .name' saved |
                sort -u | grep -cxF -e "$work" -e "$work/$odd")" 2
            no_copy_in tmp || fail "a copy was left"
        done
    done
    # Past a folder that cannot run programs, to the next.
    in_lab mount -t tmpfs -o noexec tmpfs "$work/tmp"
    fleet -w node001 --copy cpu.topology
    expect_out '1 asked, 1 answered'
}

test_sees_a_wrong_clock_and_another_folder() {
    start_lab ssh 6
    mkdir -p home/user
    script odd "set -- $work/bin/cluster-check \"\$@\"" 'case $(hostname) in' \
        "node002) export LD_PRELOAD=$tools/libslow_clock.so ;;" \
        "node004) exec unshare -m sh -c 'mount -t tmpfs none $work/home && exec \"\$@\"' sh \"\$@\" ;;" \
        'esac' 'exec "$@"'
    cd home/user || return
    fleet -w 'node[001-006]' --remote "$work/odd" --format json clock.sync fs.workdir
    expect_equal "$(json '.outliers[] | "\(.nodes):\(.check)"' | sort -u | xargs)" 'node002:clock.sync node004:fs.workdir'
}

test_gives_each_faulty_node_its_reason() {
    start_lab ssh 9
    script faulty "real() { $work/bin/cluster-check \"\$@\"; }" 'case $(hostname) in' \
        'node001) printf "Welcome\n{\nno line end"; echo noise >&2; real "$@" ;;' \
        'node002) real "$@" | head -c 1200; kill -KILL $$ ;;' \
        'node003) real "$@" | head -c 1200; kill -KILL $PPID ;;' \
        'node004) real "$@" | sed "s/ 0 0 [^ ]*/ 0 0 OS45/;4q" ;;' \
        'node005) real "$@" | sed "s/^/node006: /"; real --host node006 "$@" ;;' \
        'node006) ;;' \
        'node007) echo "$(hostname) is full" >&2; exit 9 ;;' \
        'node008) echo "$(hostname) is full" >&2; exit 9 ;;' \
        'node009) real "$@"; sleep 300 & ;;' 'esac'
    local via
    for via in clush pdsh; do
        fleet --via "$via" -w 'node[001-009]' --remote "$work/faulty" --format json \
            node.inventory cpu.topology limits.files
        expect_status 3
        expect_json '.asked == 9 and .healthy == "node[001,005,009]"'
        expect_reason node002 'killed by signal 9 (Killed) in mid-report'
        expect_reason node003 'in mid-report'
        expect_reason node004 'runs version 9.9 of cluster-check'
        expect_reason node006 'gave no report'
        expect_reason 'node[007-008]' 'exited with status 9: NODE is full'
        fleet --via "$via" -w node001 --remote /no/such --format json
        expect_reason node001 'has no /no/such; use --copy'
    done
}

test_stops_waiting() {
    start_lab ssh 2
    script hangs "if [ \$(hostname) = node002 ]; then sleep 300; fi" \
        "$work/bin/cluster-check \"\$@\"; touch $work/answered"
    local via hanging=(--remote "$work/hangs" --format json node.inventory)
    for via in clush pdsh; do
        fleet --via "$via" -w node002,silent1 --node-timeout 1s "${hanging[@]}"
        expect_status 3
        expect_json '.answered == 0 and all(.unanswered[]; .reason | test("timed out"))'
    done
    fleet -w node002,silent1 --deadline 1s "${hanging[@]}"
    expect_reason node002,silent1 'deadline of 1 s'

    # Ctrl-C at a terminal, once the progress line shows the first answer.
    local command="exec cluster-check fleet -w node[001-002] --node-timeout 200s ${hanging[*]} -o report"
    mkfifo keys
    { eventually grep -qs '1 of 2 nodes answered' screen && printf '\003' && eventually test -e report; } >keys &
    TERM=xterm in_lab env script -qefc "$command" screen <keys >/dev/null || expect_equal $? 3
    cp report out
    expect_json '.healthy == "node001"'
    expect_reason node002 interrupted
    ! in_lab pgrep -x 'ssh|clush' || fail "the launcher lives on"
}

test_refuses_before_it_asks() {
    script bin/clush "touch $work/launched"
    refused() {
        run cluster-check "${@:2}"
        expect_status 2
        expect_err "$1"
    }
    refused 'which nodes?' fleet
    refused "'-oProxyCommand' is not a node's name" fleet -w a,-oProxyCommand
    refused "';' cannot be part" fleet -w 'a;reboot'
    refused 'limit of 1,000,000' fleet -w 'a[1-600000],b[1-600000]'
    refused '-x leaves no node' fleet -w a1 -x 'a[1-2]'
    refused "did you mean 'fabric.ports'" fleet -w a1 fabric.prots
    refused 'cannot write /no/such' fleet -w a1 --save /no/such
    refused 'Is a directory' fleet -w a1 --save bin
    refused 'the same file' fleet -w a1 --save both -o both
    printf 'a1\n`id`\n' >nodes
    refused 'nodes:2:' fleet --nodes-file nodes
    refused 'takes one file' fleet --nodes-file nodes --nodes-file nodes
    refused '--print or --format' fleet -w a1 --print failed --format json
    refused 'inside a job' preflight --all-nodes
    refused '--copy needs --all-nodes' preflight --copy
    [[ ! -e launched ]] || fail "the launcher ran"

    script bin/clush 'echo "clush: error: no such topology" >&2; exit 2'
    run cluster-check fleet -w 'a[1-3]' --format json
    expect_status 3
    expect_reason 'a[1-3]' 'clush exited with status 2: clush: error: no such topology'
    ((EUID == 0)) || return 0
    chown 65534 bin/clush
    run cluster-check fleet -w a1 --format json
    expect_reason a1 'root does not run it'
}

test_through_slurm() {
    EXTRA_CONF=MessageTimeout=2 start_lab slurm 8
    plant_faults
    in_lab scontrol update nodename=node008 state=drain reason='bad DIMM'
    fleet --via srun -w 'node[001-006,008-009]' "${planted[@]}"
    expect_planted_report 8 'node[002,005,008-009]'
    expect_out 'node008  srun cannot reach it while it is drained (bad DIMM)'
    expect_out 'node009  Slurm does not know it'

    # In a job, its nodes are the default, and ranks get the limits of the job's script.
    script job 'cluster-check fleet --copy --format json --save saved >copied' \
        'ulimit -Sn 64; set -- --all-nodes --events 100 --profiler perf-stat --skip perf --skip net' \
        'cluster-check preflight "$@" --format json --save ranks >judged' \
        'cluster-check preflight "$@" --exec -- srun sh -c "ulimit -Sn" >limits'
    TMPDIR=/var/tmp run in_lab salloc -w 'node[003-004]' -N 2 -n 3 ./job
    cp copied out
    expect_json '.asked == 2 and .answered == 2'
    no_copy_in lab/nodes/*/tmp || fail "a copy was left"
    cp judged out
    expect_json '.problems[] | select(.check == "limits.files") | .nodes == "node[003-004]"'
    expect_equal "$(jq -r '"\(.host):\(.preflight.job.ranks)"' ranks | sort | xargs)" 'node003:2 node004:1'
    expect_equal "$(awk '$1 > 100' limits | wc -l)" 3

    # A node that has died, unknown to Slurm, keeps srun from passing the config to the others.
    in_lab kill -KILL "$(<lab/nodes/node007/slurmd.pid)"
    echo 'title = "site"' >site.toml
    fleet --via srun -w 'node[001-002,007]' --config site.toml --save saved --format json "${planted[@]}"
    expect_json '.answered == 2'
    expect_reason node007 'srun could not start it'
    fleet --via srun -w 'node[001-003]' --print failed "${planted[@]}"
    in_lab scontrol update nodename="$(<out)" state=drain reason=fleet
    expect_equal "$(in_lab sinfo -h -R -o '%N %E' | grep fleet)" 'node002 fleet'
}

test_preflight_through_mpirun() {
    need_programs mpirun.openmpi mpirun.mpich
    start_lab ssh 2
    # The lab has no name service, and the daemons on its nodes call back to the head.
    printf '127.0.0.1 localhost head\n127.1.0.1 node001\n127.1.0.2 node002\n' >hosts
    in_lab mount --bind "$work/hosts" /etc/hosts
    sed -i "s|^exec |ulimit -Sn 300\nexec |" lab/login
    printf '%s\n' node002 node001 node002 >nodefile
    local mpirun
    for mpirun in mpirun.openmpi mpirun.mpich; do
        PBS_JOBID=7 PBS_NODEFILE=$work/nodefile run in_lab cluster-check preflight --all-nodes \
            --node-timeout 60s --format json --save saved -- "$mpirun" /bin/true
        expect_json '.asked == 2 and .answered == 2'
        expect_equal "$(jq -r '"\(.host):\(.preflight.job.ranks)"' saved | sort | xargs)" 'node001:1 node002:2'
        expect_equal "$(jq '.results[] | select(.check == "limits.files") | .facts.soft' saved | xargs)" '300 300'
    done
}

# Seeded. Each set is expanded here, and the names are folded here, for the others to expand.
test_node_sets_agree_with_clustershell_and_slurm() {
    need_root
    need_programs nodeset scontrol
    printf 'ClusterName=test\nSlurmctldHost=localhost\n' >slurm.conf
    export SLURM_CONF=$work/slurm.conf
    script bin/clush 'cp "${1#*=}" asked'
    local round term part set first width stems=(cn gpu- a_ r1n n) ends=('' '' '' -ib .site b)
    RANDOM=5
    ranges() {
        width=$((RANDOM % 4)) set+='['
        for ((part = RANDOM % 3; part >= 0; part--)); do
            first=$((RANDOM % (RANDOM % 2 ? 12 : 110)))
            printf -v set '%s%0*d-%0*d,' "$set" "$width" "$first" "$width" $((first + RANDOM % 5))
        done
        set=${set%,}]
    }
    for ((round = 0; round < 8; round++)); do
        set=login
        for ((term = 0; term < 12; term++)); do
            set+=,${stems[RANDOM % 5]}
            ranges
            if ((RANDOM % 4 == 0)); then set+=x && ranges; fi
            ((round % 2)) || set+=${ends[RANDOM % 6]} # Slurm 22.05 takes no such ending.
        done
        run cluster-check fleet --via clush -w "$set" --print unanswered
        if ((round % 2)); then expect_equal "$(scontrol show hostnames "$set" | sort -u)" "$(sort asked)"; fi
        expect_equal "$(scontrol show hostnames "$(<out)" | sort)" "$(sort asked)"
        expect_equal "$(nodeset -e -S '\n' "$set" | sort)" "$(sort asked)"
        expect_equal "$(nodeset -e -S '\n' "$(<out)" | sort)" "$(sort asked)"
    done
}
