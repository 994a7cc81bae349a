# shellcheck shell=bash
# The node's name, the working folder, licence servers and compilers, for real.
# shellcheck source=tests/support/names.sh
source "${project:?}/tests/support/names.sh"

test_incident_23_host_name_on_loopback() {
    private_names files "127.0.1.1 node01" "10.9.0.2 node02"
    hostname node01
    check net.hostname
    expect_verdict net.hostname "warn loopback"
    printf 'node01\nnode02\n' >machines
    check net.hostname --hostfile machines
    expect_verdict net.hostname "fail loopback"

    private_names files "10.9.0.1 node01"
    check net.hostname --hostfile machines
    expect_verdict net.hostname pass
    hostname nameless
    check net.hostname
    expect_verdict net.hostname "warn unknown-name"
}

test_a_dead_name_server_is_not_waited_for() {
    private_names "files dns"
    hostname nameless
    mute_server 53
    check net.hostname
    expect_verdict net.hostname "warn no-answer"
    expect_out "500 ms"
}

test_working_folder_is_left_as_it_was() {
    mkdir job
    cd job || return
    touch -d 2001-01-01 .
    local before
    before=$(stat -c '%y %z' .)
    check fs.workdir --ranks 2
    expect_verdict fs.workdir pass
    expect_equal "$(stat -c '%y %z' .)" "$before"
    rmdir ../job
    check fs.workdir
    expect_verdict fs.workdir "warn gone($work/job)"
}

test_working_folder_that_is_full_or_closed() {
    need_root
    run as_user cluster-check fs.workdir --format json
    expect_verdict fs.workdir "warn not-writable($work)"
    mkdir small
    mount -t tmpfs -o size=4k tmpfs small
    on_exit umount -l "$work/small"
    echo x >small/file
    check fs.workdir --set "fs.workdir.path=$work/small"
    expect_verdict fs.workdir "fail full($work/small)"
    mount -o remount,ro small
    check fs.workdir --set "fs.workdir.path=$work/small"
    expect_verdict fs.workdir "fail not-writable($work/small)"
}

test_working_folder_that_hangs() {
    need_root
    need_programs cc
    [[ -c /dev/fuse ]] || skip "needs FUSE"
    on_exit "$lab/hungmount.sh" down "$work/rig"
    "$lab/hungmount.sh" up "$work/rig"
    run "$lab/hungmount.sh" exec "$work/rig" cluster-check fs.workdir limits.files \
        --set "fs.workdir.path=$work/rig/mnt" --format json --timeout 1s
    expect_verdict fs.workdir "fail hung($work/rig/mnt)"
    expect_json 'result("limits.files").status != "error"'
}

test_incident_28_licence_server_down_then_up() {
    private_names files "127.0.0.1 flex" "10.9.0.7 beyond"
    mkdir licenses
    printf 'SERVER flex 00aa11bb22cc 27000\r\nVENDOR acme PORT=27100\r\nFEATURE x acme SIGN=KEY\r\n' >network.lic
    export ACME_LICENSE_FILE=$work/licenses:$work/license.dat:$work/network.lic
    check license.servers
    expect_verdict license.servers "warn refused(27000@flex)"
    expect_no_out KEY
    mute_server 27000
    check license.servers
    expect_verdict license.servers "warn vendor-down(27000@flex)"
    mute_server 27100
    LM_LICENSE_FILE=@flex check license.servers
    expect_verdict license.servers pass
    check license.servers --set license.servers.path=27000@beyond
    expect_verdict license.servers "fail unreachable(27000@beyond)"

    script bin/lmstat 'echo "Users of x:  (Total of 1 license issued;  Total of 1 license in use)"'
    check license.servers
    expect_verdict license.servers "warn no-seats"
}

test_real_compilers_build_and_leave_nothing() {
    need_programs cc c++
    mkdir tmp
    export TMPDIR=$work/tmp
    check toolchain.compile --set toolchain.compile.languages=c,c++ --set toolchain.compile.mpi=false
    expect_verdict toolchain.compile pass
    CC="cc -nostdinc" CXX="c++ -Wl,--dynamic-linker=/nowhere" FC=no-such-compiler \
        check toolchain.compile --set toolchain.compile.mpi=false
    expect_verdict toolchain.compile "fail build-failed(C) run-failed(C++) no-compiler(Fortran)"
    script bin/stuck "exec sleep 600"
    CC=stuck check toolchain.compile --set toolchain.compile.languages=c \
        --set toolchain.compile.mpi=false --timeout 2s
    expect_verdict toolchain.compile "error unreadable(C)"
    expect_equal "$(ls -A tmp)" ""
}

test_real_mpi_wrappers() {
    need_programs mpicc.mpich gfortran
    echo '#include <mpi.h>' | mpicc.mpich -E -x c - >/dev/null 2>&1 || skip "needs MPICH's headers"
    MPICC=mpicc.mpich check toolchain.compile --mpirun mpirun.mpich
    expect_verdict toolchain.compile pass
    expect_json '.results[0].facts | has("mpicc") and has("mpicxx") and has("mpifc")'
}
