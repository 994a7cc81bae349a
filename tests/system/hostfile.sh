# shellcheck shell=bash
# shellcheck disable=SC2016
# mpi.hostfile against what real launchers make of the same files.
# shellcheck source=tests/support/names.sh
source "${project:?}/tests/support/names.sh"

# Each is two hosts with three slots each, as someone might write or save that.
forms=(
    'n1\nn1\nn1\nn2\nn2\nn2 # last\n'
    'n1 slots=3\nn2 slots=3\n'
    'n1:3\nn2:3\n'
    'n1 3\nn2 3\n'
    'n1 n1 n1\nn2 n2 n2\n'
    'n1\r\nn1\r\nn1\r\nn2\r\nn2\r\nn2\r\n'
    'n1\rn1\rn1\rn2\rn2\rn2\r'
    '\xef\xbb\xbfn1\nn1\nn1\nn2\nn2\nn2\n'
    'hosts\nn1\nn1\nn1\nn2\nn2\nn2\n'
    '"n1"\nn1\nn1\nn2\nn2\nn2\n'
    '// all\nn1\nn1\nn1\nn2\nn2\nn2\n'
    'n[1-2]\nn[1-2]\nn[1-2]\n'
    'n1 SLOTS=3\nn2 SLOTS=3\n'
    'n1:3 binding=rr\nn2:3\n'
    'n1\nn1 slots=2\nn2 slots=3\n'
)

# A stand-in for ssh, which runs the command here and tells it the host that was asked for.
two_hosts_on_this_machine() {
    private_names files "10.9.0.100 head" "10.9.0.1 n1" "10.9.0.2 n2"
    hostname head
    ip address add 10.9.0.100/32 dev lo
    script bin/local-ssh 'while case $1 in -*) true ;; *) false ;; esac; do shift; done' \
        'export ASKED=$1 TMPDIR=$(mktemp -d "$HOME/tmp.XXXXXX")' shift 'exec sh -c "$*"'
}

# agrees LAUNCHER READS_IT: we find fault with exactly the forms that READS_IT gets wrong.
agrees() {
    local form really
    for form in "${forms[@]}"; do
        printf '%b' "$form" >machines
        really=misread
        if "$2"; then really=understood; fi
        check mpi.hostfile --hostfile machines --mpirun "$1"
        expect_json '.results[0] | .facts.hosts == "n[1-2]" and .metrics.slots == 6'
        expect_equal "$form $(json 'if .status == "pass" then "understood" else "misread" end')" "$form $really"
    done
}

open_mpi_reads_it() {
    timeout 60 mpirun.openmpi --allow-run-as-root --mca plm_rsh_agent local-ssh --bind-to none \
        --mca oob_tcp_if_include lo --mca orte_set_default_slots 1 --hostfile machines \
        printenv ASKED </dev/null 2>/dev/null >ranks
    [[ $(sort ranks | tr '\n' ' ') == "n1 n1 n1 n2 n2 n2 " ]]
}

hydra_reads_it() {
    timeout 60 mpiexec.hydra -launcher ssh -launcher-exec "$work/bin/local-ssh" -f machines \
        printenv ASKED </dev/null 2>/dev/null >ranks
    [[ $(sort ranks | tr '\n' ' ') == "n1 n1 n1 n2 n2 n2 " ]]
}

# cured FORM LAUNCHER READS_IT: the remedy's command makes the file one that the launcher reads.
cured() {
    printf '%b' "$1" >machines
    check mpi.hostfile --hostfile machines --mpirun "$2"
    expect_status 1
    eval "$(json '.results[0].findings[].remedies[0].command')"
    "$3" || fail "not cured: $1"
}

test_open_mpi_misreads_what_we_say() {
    need_programs mpirun.openmpi
    two_hosts_on_this_machine
    agrees mpirun.openmpi open_mpi_reads_it
    cured '\xef\xbb\xbfn1:3\r\nn2:3\r\n' mpirun.openmpi open_mpi_reads_it
}

test_hydra_misreads_what_we_say() {
    need_programs mpiexec.hydra
    two_hosts_on_this_machine
    agrees mpiexec.hydra hydra_reads_it
    cured 'n1 slots=3\rn2 slots=3 max_slots=4\r' mpiexec.hydra hydra_reads_it
    cured '\xff\xfen\x001\x00:\x003\x00\n\x00n\x002\x00:\x003\x00\n\x00' mpiexec.hydra hydra_reads_it
}

test_a_file_past_the_limit_is_refused() {
    truncate -s 65M machines
    check mpi.hostfile --hostfile machines
    expect_verdict mpi.hostfile "fail malformed"
    expect_out "64 MiB"
}

test_logins_through_a_real_sshd() {
    private_names files
    need_programs ssh /usr/sbin/sshd
    on_exit "$lab/ssh.sh" down "$work/rig"
    "$lab/ssh.sh" up "$work/rig" 2
    logins() {
        printf '%s\n' "$@" >machines
        run "$lab/ssh.sh" exec "$work/rig" cluster-check mpi.hostfile --format json --hostfile machines \
            --mpirun none --set mpi.hostfile.ssh=true --set mpi.hostfile.within=10s
    }
    logins node001 node002
    expect_verdict mpi.hostfile pass
    expect_json '.results[0].metrics.logins == 2'
    logins node001 refused1
    expect_verdict mpi.hostfile "fail ssh-failed(refused1) unknown-name(refused1)"
    : >rig/user_key.pub
    logins node001
    expect_json '.results[0].findings[0].code == "ssh-denied"'
    : >rig/known_hosts
    logins node001
    expect_json '.results[0].findings[0].code == "ssh-host-key"'
}
