# shellcheck shell=bash disable=SC2154
# daemon.running and daemon.reachable, against real processes and sockets.

greeter() {
    background "$tools/greeter" "$@" >"$work/ready"
    eventually grep -q ready "$work/ready"
    rm "$work/ready"
}

test_a_process_runs_stops_and_ends() {
    local name=a-daemon-with-a-long-name-$$
    cp "$(command -v sleep)" "$name"
    background "./$name" 60
    eventually test "/proc/$pid/exe" -ef "$name"
    check daemon.running --set "daemon.running.process=$name" --set "daemon.running.user=$EUID"
    expect_verdict daemon.running pass
    kill -STOP "$pid"
    eventually grep -q 'State:.T' "/proc/$pid/status"
    check daemon.running --set "daemon.running.process=$name"
    expect_verdict daemon.running "fail stopped($name)"
    kill -KILL "$pid"
    eventually test ! -e "/proc/$pid/exe"
    check daemon.running --set "daemon.running.process=*" --set "daemon.running.args=*$name*"
    expect_verdict daemon.running "fail not-running($name)"
}

reach() { check daemon.reachable --set "daemon.reachable.address=$1" "${@:2}"; }

test_sockets_answer_refuse_and_time_out() {
    need_root
    greeter 2200 $'SSH-2.0-test\r\n'
    reach localhost:2200 --set 'daemon.reachable.banner=SSH-2.0-*'
    expect_verdict daemon.reachable pass
    reach 127.0.0.1:2200 --set 'daemon.reachable.banner=220 *'
    expect_verdict daemon.reachable "fail wrong-banner(127.0.0.1:2200)"
    reach 127.0.0.1:2201
    expect_verdict daemon.reachable "fail refused(127.0.0.1:2201)"

    greeter "$work/socket" hello
    reach "unix:$work/socket"
    expect_verdict daemon.reachable pass
    reach "unix:$work/none"
    expect_verdict daemon.reachable "fail refused(unix:$work/none)"

    greeter 2202
    reach 127.0.0.1:2202 # Takes the one place in its queue.
    reach 127.0.0.1:2202 --set daemon.reachable.wait=1s
    expect_verdict daemon.reachable "fail timed-out(127.0.0.1:2202)"
}

test_an_unknown_name_is_not_a_dead_name_service() {
    need_root
    echo 'nameserver 127.0.0.1' >resolv.conf
    echo 'hosts: files dns' >nsswitch.conf
    mount --bind resolv.conf /etc/resolv.conf
    mount --bind nsswitch.conf /etc/nsswitch.conf
    reach nowhere.invalid:1
    expect_verdict daemon.reachable "error unreadable(nowhere.invalid:1)"
    echo 'hosts: files' >nsswitch.conf
    reach nowhere.invalid:1
    expect_verdict daemon.reachable "fail unknown-name(nowhere.invalid:1)"
}
