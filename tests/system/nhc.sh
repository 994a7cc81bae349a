# shellcheck shell=bash
# import-nhc, and its configs at work. With NHC_DIR, a checkout of LBNL NHC is the oracle.
: "${work:?}" "${shared:?}" "${status:?}"

need_nhc() { [[ -x ${NHC_DIR:-}/nhc ]] || skip "needs NHC_DIR to name a checkout of LBNL NHC"; }

# Without the last two settings, NHC would find an installed scheduler and talk to it.
real_nhc() { setsid -w "$NHC_DIR/nhc" "$@" INCDIR="$NHC_DIR/scripts" NHC_RM=none MARK_OFFLINE=0; }

# Both print pass, fail or error, for $work/nhc.conf.
theirs() { if real_nhc -c "$work/nhc.conf" -l - "$@" >"$work/theirs" 2>&1; then echo pass; else echo fail; fi; }
ours() {
    cluster-check import-nhc nhc.conf -o nhc.toml 2>summary || { echo refused && return; }
    check --config nhc.toml --profile nhc "$@"
    json '.status | sub("warn"; "pass")'
}

# agree VERDICT COMMAND
agree() {
    printf '* || %s\n' "$2" >nhc.conf
    expect_equal "$2: $(theirs) $(ours)" "$2: $1 $1"
}

# differ THEIRS OURS TEXT: a trap of NHC's. Its own verdict is tried only with NHC_DIR.
differ() {
    printf '%b' "$3" >nhc.conf
    expect_equal "$3: $(ours)" "$3: $2"
    [[ ! -x ${NHC_DIR:-}/nhc ]] || expect_equal "NHC on $3: $(theirs)" "NHC on $3: $1"
}

named() { grep -qF -- "$1" summary || fail "the summary lacks: $1"; }

# These files are only parsed: to run them would mount, start and kill.
test_real_configs_import() {
    local file native=0 calls=0 a b files=("$shared"/nhc-configs/*.conf)
    [[ -f ${files[0]} ]] || skip "needs ../shared/nhc-configs"
    for file in "${files[@]}"; do
        cluster-check import-nhc "$file" -o nhc.toml 2>summary
        cluster-check list --config nhc.toml >/dev/null
        a=$(grep -cvE '^\s*(#|$)' "$file")
        expect_equal "$(grep -c '^# line [0-9]*: ' nhc.toml)" "$a"
        expect_equal "$(($(sed '1!d; s/.*: //' summary | grep -oE '[0-9]+' | paste -sd+)))" "$a"
        expect_equal "$(grep -c '^id = "fabric.ports"' nhc.toml || true)" "$(grep -cE '^[^#]*\|\| *check_hw_ib' "$file" || true)"
        expect_equal "$(sed -n 's/^\s*#/#/; s/\s*$//; /^#/p' "$file" | grep -vxFf nhc.toml || true)" ""
        read -r a _ b _ < <(sed -n "s/^Calls of NHC's own checks: //p" summary)
        native=$((native + a)) calls=$((calls + b))
    done
    echo "$native of $calls calls are native"
    ((native * 100 >= calls * 95)) || fail "under 95%"
}

test_import_runs_nothing() {
    # shellcheck disable=SC2016
    printf '* || %s\n' 'touch a' 'X=$(touch b)' 'check_hw_eth `touch c`' '/bin/touch d' >nhc.conf
    run cluster-check import-nhc - <nhc.conf
    expect_status 0
    expect_err "stdin: 1 line translated, 2 delegated to NHC, 1 setting, 0 left out"
    expect_equal "$(echo ?)" "?"
}

# A command that fails on the node where the one that is given passes.
failing_variant() {
    case $1 in
    check_fs_mount*) echo "${1/ -/ -t nofs -}" ;;
    check_fs_used\ /\ * | check_fs_iused*) echo "${1% *} 1" ;;
    check_fs_used*) echo "check_fs_used $work/small ${1##* }" ;;
    check_fs_free*%) echo "check_fs_free $work/small ${1##* }" ;;
    check_fs_*free* | check_hw_*_free*) echo "${1% *} 900T" ;;
    check_hw_cpuinfo*) echo "${1}7" ;;
    check_hw_physmem* | check_hw_swap*) echo "${1%% *} 900T 901T 3%" ;;
    check_hw_eth*) echo "${1}x" ;;
    check_file_test*) echo "$1 /etc/passwd" ;;
    check_file_stat*) echo "${1/-T 3/-T 4}" ;;
    check_file_contents*) echo "$1 '!/^(root:|Linux)/'" ;;
    check_ps_loadavg*) echo "${1% *} 0" ;;
    check_ps_service*) echo "${1/-u root/-u daemon}" ;;
    check_ps_daemon*) echo "$1 --never" ;;
    check_ps_blacklist*) echo "${1% *} kthreadd" ;;
    check_ps_cpu*) echo "${1% *} 1%" ;;
    check_ps_physmem*) echo "${1% *} 0%" ;;
    check_cmd_status*) echo "${1/-r 0/-r 1}" ;;
    check_cmd_output*) echo "${1/Linux/Plan9}" ;;
    *) fail "no failing variant of: $1" ;;
    esac
}

small_disk() {
    mkdir small
    mount -t tmpfs -o size=1000k,nr_inodes=100 tmpfs small
    on_exit umount "$work/small"
    head -c "$1" /dev/zero >small/file
}

test_verdicts_equal_nhcs() {
    need_nhc
    need_root
    [[ -f $shared/bench/nhc.conf ]] || skip "needs ../shared/bench/nhc.conf"
    local line lines variant
    small_disk 980K
    background setpriv --reuid=4242 sh -c 'while :; do :; done'
    # shellcheck disable=SC2154
    eventually eval "((\$(ps -o times= -p $pid) >= 1))"
    kill -STOP "$pid"
    mapfile -t lines < <(sed -n 's/^ \* || //p' "$shared/bench/nhc.conf")
    for line in "${lines[@]}"; do
        # These two are about the machine, which may have two sockets or hide its kernel's threads.
        [[ $line != check_hw_cpuinfo* ]] || line="check_hw_cpuinfo $(lscpu -p=socket | grep -v '#' | sort -u | wc -l)"
        [[ $line != *@(kthreadd|kswapd|blacklist)* || $(cat /proc/2/comm 2>/dev/null) == kthreadd ]] || continue
        variant=$(failing_variant "$line")
        agree pass "$line"
        agree fail "$variant"
    done
    echo "agreed on ${#lines[@]} lines and a failing variant of each"
}

test_limits_lie_where_nhcs_do() {
    need_nhc
    need_root
    local total
    small_disk 892K # 89.2%, which df shows as 90%
    agree fail "check_fs_used $work/small 90%"
    agree pass "check_fs_used $work/small 91%"
    agree pass "check_fs_free $work/small 10%"
    agree fail "check_fs_free $work/small 11%"
    agree fail "check_fs_used $work/small 892"
    agree pass "check_fs_used $work/small 893"
    agree pass "check_fs_free $work/small 108kB"
    agree fail "check_fs_free $work/small 109kB"
    agree fail "check_fs_iused $work/small 2%"
    agree pass "check_fs_iused $work/small 3"
    agree pass "check_fs_mount -o '*,size=1000k,*' -f $work/small"
    agree fail "check_fs_mount $work/small tmpfs tmpfs '!*size=*'"
    total=$(awk '/^MemTotal/ { print $2 }' /proc/meminfo)
    agree pass "check_hw_physmem $((total + total * 3 / 100)) 900T 3%"
    agree fail "check_hw_physmem $((total + total * 3 / 100 + 1)) 900T 3%"
    agree pass "check_hw_physmem 0 $((total - total * 3 / 100)) 3%"
    agree fail "check_hw_physmem 0 $((total - total * 3 / 100 - 1)) 3%"
    agree pass "check_cmd_output -m '/^ x/' echo ' x'"
    agree pass "check_file_test -! -d -r /etc/passwd"
}

test_traps_of_the_file() {
    need_root
    rm -f nhc.conf
    expect_equal "$(ours)" refused
    named "No such file"
    differ pass fail '* || check_hw_eth lo\n* || check_hw_eth none'
    named "nhc.conf:2: the file ends without a newline"
    differ pass refused '* check_hw_eth none\n'
    named "nhc.conf:1: it has no '||'"
    differ pass fail '* || check_fs_free / 900TB\r\n'
    # shellcheck disable=SC2016
    differ fail pass '* || check_ps_loadavg $((2000*HW_CORES))\n'
    script slow 'exec sleep 2'
    differ pass error "* || TIMEOUT=1\n* || $work/slow\n"
    named "watchdog"
    # With -a, NHC overlooks a line that fails without a message.
    differ fail fail '* || /bin/false\n'
    [[ ! -x ${NHC_DIR:-}/nhc ]] || expect_equal "$(theirs -a)" pass
}

test_traps_of_the_checks() {
    need_root
    small_disk 980K
    mkdir small/below
    differ pass fail "* || check_fs_free $work/small/below 50%\n"
    differ pass fail "* || check_fs_free $work/gone 50%\n"
    differ pass error '* || check_fs_used /proc 50%\n'
    differ pass refused '* || check_fs_free /dev/sda1 99%\n'
    named "a device name"
    differ pass fail "* || check_file_contents $work/gone '!bad'\n"
    echo "* || check_fs_mount -f $work/gone" >nhc.conf
    expect_equal "$(ours)" fail
    [[ ! -e gone ]] || fail "the mount point was created"
    cp "$(command -v sleep)" nhcd
    background bash -c "exec -a 'nhcd: $work/nhcd [listener]' $work/nhcd 600"
    eventually grep -qx nhcd "/proc/$pid/comm"
    differ fail pass '* || check_ps_service -u root nhcd\n'
}

# ib_port DEVICE STATE PHYSICAL_STATE RATE
ib_port() {
    local port=/sys/class/infiniband/$1/ports/1
    mkdir -p "$port"
    echo "$2" >"$port/state"
    echo "$3" >"$port/phys_state"
    echo "$4 Gb/sec (4X)" >"$port/rate"
    echo 0x12 >"$port/lid"
    echo InfiniBand >"$port/link_layer"
}

test_traps_of_infiniband() {
    need_root
    mount -t tmpfs tmpfs /sys/class
    differ fail fail '* || check_hw_ib 100\n'
    expect_json 'any(.results[].findings[]; .observed == "no RDMA port at all")'
    mkdir /sys/class/infiniband_mad
    echo 5 >/sys/class/infiniband_mad/abi_version
    ib_port mlx5_0 '4: ACTIVE' '5: LinkUp' 200
    ib_port mlx5_1 '4: ACTIVE' '5: LinkUp' 25
    differ pass pass '* || check_hw_ib 200\n'
    differ fail fail '* || check_hw_ib 400\n'
    differ fail pass '* || check_hw_ib 100 mlx5_0:1\n'
    ib_port mlx5_1 '1: DOWN' '2: Polling' 10
    differ pass fail '* || check_hw_ib 200\n'
}

# Puts NHC on the PATH.
wrap_nhc() { script bin/nhc "exec $NHC_DIR/nhc \"\$@\" INCDIR=$NHC_DIR/scripts NHC_RM=none MARK_OFFLINE=0"; }

test_a_sites_function_runs_in_nhc() {
    need_nhc
    wrap_nhc
    # shellcheck disable=SC2016
    printf '%s\n' '* || check_own() { [[ $LINK == "$1" ]] || die 1 "the link is $LINK"; }' \
        '* || LINK=$(echo up)' 'no-such-host || LINK=down' '* || check_own up' \
        '* || check_ps_loadavg $((HW_CORES + 1000))' >nhc.conf
    expect_equal "$(ours)" pass
    echo '* || check_own down' >>nhc.conf
    expect_equal "$(ours)" fail
    expect_json '[.results[].findings[].observed] | length == 1 and (.[0] | contains("the link is up"))'
}

test_nhcs_settings_file_counts_but_cannot_hide_a_failure() {
    need_nhc
    need_root
    local folder
    wrap_nhc
    # shellcheck disable=SC2016
    folder=$(real_nhc -e 'echo $SYSCONFIGDIR')
    mount -t tmpfs tmpfs "$folder"
    printf '%s\n' DETACHED_MODE=1 NHC_CHECK_ALL=1 DEVICE=lo >"$folder/nhc"
    # shellcheck disable=SC2016
    echo '* || check_hw_eth $DEVICE; true' >nhc.conf
    expect_equal "$(ours)" pass
    echo DEVICE=none >>"$folder/nhc"
    expect_equal "$(ours)" fail
}

test_slow_commands_take_turns() {
    script alone "mkdir $work/busy && sleep 0.1 && rmdir $work/busy && test \"\$MARK\" = 1"
    printf '* || %s\n' 'export MARK=1' "$work/alone 1" "$work/alone 2" "$work/alone 3" >nhc.conf
    expect_equal "$(ours)" pass
    expect_json '.results | length == 3'
}

test_a_mount_is_repaired_only_when_asked() {
    need_root
    mkdir disk
    on_exit umount "$work/disk"
    echo "* || check_fs_mount_rw -r -t tmpfs -s scratch -f $work/disk" >nhc.conf
    expect_equal "$(ours)" fail
    expect_equal "$(ours --repair)" pass
    mount -o remount,ro disk
    expect_equal "$(ours)" fail
    expect_equal "$(ours --repair)" pass
}

# both VERDICT COMMAND: where the two should agree.
both() { differ "$1" "$1" "* || $2\n"; }

test_sockets() {
    need_root
    need_programs perl netstat
    # shellcheck disable=SC2016
    background perl -MIO::Socket -e '@all = (IO::Socket::INET->new(LocalAddr => "127.0.0.1:80", Listen => 1),
        IO::Socket::UNIX->new(Local => "socket", Listen => 1)); sleep 600'
    eventually test -S socket
    # NHC's usual options are those of an old netstat.
    local socket='NETSTAT_ARGS="-Wanpee -A inet,inet6,unix" check_net_socket'
    both pass "$socket -p tcp -s LISTEN -l 127.0.0.1:80 -r '0.0.0.0:*' -u root -d perl"
    both pass "$socket -p unix -s LISTENING -t STREAM -l socket"
    both fail "$socket -l '*:80' -d httpd"
    both fail "$socket -! -l '*:80'"
    both pass "$socket -! -l '*:23'"
}

test_ping() {
    need_root
    need_programs ping
    both pass 'check_net_ping -c 2 -i 0.01 127.0.0.1'
    both fail 'check_net_ping 127.0.0.1 192.0.2.1'
    expect_verdict net.ping "fail no-route(192.0.2.1)"
    echo 1 >/proc/sys/net/ipv4/icmp_echo_ignore_all
    both fail 'check_net_ping 127.0.0.1'
    expect_verdict net.ping "fail no-answer(127.0.0.1)"
}

test_dmi() {
    need_root
    need_programs dmidecode
    [[ -d /sys/firmware ]] || skip "needs /sys/firmware"
    mount -t tmpfs tmpfs /sys/firmware
    mkdir -p /sys/firmware/dmi/tables
    # SMBIOS 3.0, with a BIOS record that supports PCI, and the end mark.
    printf '_SM3_\x23\x18\3\0\0\1\0\x30\0\0\0\0\0\0\0\0\0\0\0' >/sys/firmware/dmi/tables/smbios_entry_point
    printf '\0\x12\0\0\1\2\0\xf0\3\0\x80\0\0\0\0\0\0\0%s\0%s\0%s\0\0\x7f\4\1\0\0\0' Acme 2.17.1 01/02/2026 \
        >/sys/firmware/dmi/tables/DMI
    both pass 'check_dmi_data_match -h 0x0000 -t 0 "BIOS Information: Version: 2.17.1"'
    both pass 'check_dmi_data_match -t "BIOS Information" "*: Characteristics: PCI is supported"'
    both pass 'check_dmi_raw_data_match "/Vendor: Acme/"'
    both fail 'check_dmi_data_match -n -t 17 "*Speed*"'
    both fail 'check_dmi_data_match "BIOS Information: Version: 2.19.0"'
    expect_json '.results[0].findings[0].observed == "BIOS Information: Version: 2.17.1"'
}
