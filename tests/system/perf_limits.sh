# shellcheck shell=bash
# Prediction equals reality: preflight fails exactly the perf commands that real limits stop.

# All of a user's recorders share one allowance, so root picks a user that nothing else runs as.
user=()
if ((EUID == 0)); then user=(setpriv --reuid=65533 --regid=65533 --clear-groups --); fi
record=(perf record --no-buildid --no-buildid-cache --no-bpf-event -o /dev/null)
cpus=$(getconf _NPROCESSORS_ONLN)

prepare() {
    need_programs perf prlimit
    mkdir -m 777 "${work:?}/job"
    cd "$work/job" || return
    "${user[@]}" "${record[@]}" -m 1 -e cpu-clock true &>/dev/null || skip "needs perf events for ordinary users"
    ((cpus <= 64)) || skip "needs a machine of at most 64 CPUs"
}

# events N: a list of that many software events.
events() { yes cpu-clock | head -n "$1" | paste -sd,; }

# works LIMIT COMMAND...: whether it really does, under prlimit's --LIMIT.
works() { prlimit "--$1" "${user[@]}" "${@:2}" &>/dev/null </dev/null; }

# expect_prediction STATUS LIMIT COMMAND...
expect_prediction() {
    echo "$2: expecting $1 for ${*:3}"
    run prlimit "--$2" "${user[@]}" cluster-check preflight --timeout 60s -- "${@:3}"
    expect_status "$1"
}

# Finds the least limit at which the command works, and tries preflight on either side of it.
sweep_open_files() {
    local low=8 high=$((cpus * 64 + 200)) limit
    ((high <= $(ulimit -Hn))) || skip "needs a higher open-file limit"
    local ample=$high
    works "nofile=$ample" "$@" || fail "never works: $*"
    while ((high - low > 1)); do
        limit=$(((low + high) / 2))
        if works "nofile=$limit" "$@"; then high=$limit; else low=$limit; fi
    done
    for limit in $((high * 2 / 3)) $((high - 10)); do expect_prediction 1 "nofile=$limit" "$@"; done
    for limit in $((high + 10)) "$ample"; do expect_prediction 0 "nofile=$limit" "$@"; done

    works "nofile=$((high * 2 / 3)):$ample" "$@" || fail "perf did not raise its soft limit: $*"
    expect_prediction 0 "nofile=$((high * 2 / 3)):$ample" "$@"
}

test_open_files_when_launching() {
    prepare
    sweep_open_files perf stat -e "$(events 60)" true
    sweep_open_files perf stat -e "$(events 30)" -e "{$(events 5)},$(events 25)" true
    sweep_open_files "${record[@]}" -m 1 -e "$(events 40)" true
    sweep_open_files "${record[@]}" -m 1 --per-thread -e "$(events 50)" true
}

test_open_files_when_attaching() {
    prepare
    cp "${tools:?}/idle-threads" "$work/bin/"
    background "${user[@]}" idle-threads 12
    eventually grep -q '^Threads:.12$' "/proc/${pid:?}/status"
    sweep_open_files perf stat -d -p "$pid" true
    sweep_open_files perf stat -e "$(events 5)" -a -p "$pid" true
    sweep_open_files perf stat -e "$(events 50)" -t "$pid" true
    sweep_open_files "${record[@]}" -m 1 -e "$(events 4)" -p "$pid" true
    sweep_open_files "${record[@]}" -m 1 --per-thread -e "$(events 4)" -p "$pid" true
    sweep_open_files "${record[@]}" -m 1 -e "$(events 40)" -t "$pid" true
}

test_open_files_on_whole_cpus() {
    need_root
    user=()
    prepare
    sweep_open_files perf stat -a -e "$(events 40)" true
    sweep_open_files "${record[@]}" -m 1 -a -e "$(events 40)" true
    sweep_open_files "${record[@]}" -m 1 -C 0 -e "$(events 50)" true
}

started_or_ended() { [[ -e started ]] || ! kill -0 "$1" 2>/dev/null; }

# all_record COUNT LIMIT OPTION...: whether so many recorders can run at once. They start in turn,
# as ranks may, and none ends before the last has tried.
all_record() {
    local recorder recorders=() all=0
    rm -f over
    while ((${#recorders[@]} < $1)); do
        rm -f started
        works "$2" "${record[@]}" "${@:3}" timeout 100 sh -c ': >started; until [ -e over ]; do sleep 0.02; done' &
        recorders+=($!)
        eventually started_or_ended $!
    done
    : >over
    for recorder in "${recorders[@]}"; do wait "$recorder" || all=1; done
    return $all
}

# sweep_memlock COUNT OPTION...: at each of $limits, preflight says what then happens.
sweep_memlock() {
    local count=$1 launcher=() limit outcome outcomes=
    shift
    ((count == 1)) || launcher=(mpirun.mpich -np "$count")
    for limit in "${limits[@]}"; do
        [[ $(ulimit -Hl) == unlimited ]] || ((limit <= $(ulimit -Hl))) || skip "needs a higher memlock limit"
        outcome=0
        all_record "$count" "memlock=$((limit * 1024)):" -e cpu-clock "$@" || outcome=1
        expect_prediction $outcome "memlock=$((limit * 1024)):" "${launcher[@]}" "${record[@]}" -e cpu-clock "$@" true
        outcomes+=$outcome
    done
    [[ $outcomes == 1*0 ]] || fail "the limits did not straddle the need: $outcomes"
}

test_memlock_alone() {
    need_programs mpirun.mpich
    prepare
    [[ $(getconf PAGESIZE) == 4096 && $(</proc/sys/kernel/perf_event_mlock_kb) == 516 &&
        $(</proc/sys/kernel/perf_event_paranoid) -ge 0 ]] || skip "needs the usual limit on ring buffers"
    local limits=(64 $((cpus * 512 - 4)) $((cpus * 512)) $((cpus * 516 - 4)) $((cpus * 516)))
    sweep_memlock 1 -m 256
    sweep_memlock 1 -m 600K
    sweep_memlock 3
    limits=(64 512 516)
    sweep_memlock $((cpus + 1)) --per-thread
    limits=(0 $((cpus * 12 - 4)) $((cpus * 12)))
    sweep_memlock 4 -m 32
}

test_exec_raises_memlock_for_perf_alone() {
    prepare
    local command=("${record[@]}" -e cpu-clock -m 1M true)
    [[ $(ulimit -Hl) == unlimited ]] || (($(ulimit -Hl) >= cpus * 1100)) || skip "needs a higher memlock limit"
    if works memlock=0: "${command[@]}"; then skip "needs the usual limit on ring buffers"; fi
    run prlimit --memlock=0: "${user[@]}" cluster-check preflight --timeout 60s --exec -- "${command[@]}"
    expect_status 0
    expect_err "raised the soft limit on locked memory"
}
