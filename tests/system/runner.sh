# shellcheck shell=bash disable=SC2154,SC2016
# The program as a whole: usage, config files, plugins, output and exit status.

test_a_healthy_machine_has_no_failure_and_no_error() {
    need_root
    local user
    for user in env as_user; do
        run "$user" cluster-check --format json --state-dir "/run/$user"
        expect_status 0
        expect_json '.schema == 1 and .kind == "node" and (.status == "pass" or .status == "warn")'
        expect_json 'all(.results[].findings[]; .observed != "" and .expected != "" and .remedies != [])'
        expect_equal "$(wc -l <out)" 1
    done
    run env -i "$work/bin/cluster-check"
    expect_status 0
}

test_a_mistake_runs_nothing() {
    script plugins/marker "touch $work/ran"
    printf '[[check]]\nid = "limits.files"\nmni = 5\n' >typo.toml
    local line words
    while IFS='|' read -r line words; do
        # shellcheck disable=SC2086
        run cluster-check --plugin-dir plugins $line
        expect_status 2
        expect_err "$words"
        [[ ! -s out && ! -e ran ]] || fail "something ran for: $line"
    done <<'CASES'
--config typo.toml|typo.toml:3: unknown limits.files parameter 'mni'; did you mean 'min'?
list --config typo.toml|typo.toml:3
--config none.toml|none.toml: No such file
--config plugins|Is a directory
plugin limits.fiels|did you mean 'limits.files'?
explian fs.mounts|did you mean 'explain'?
--skip fabirc|did you mean 'fabric'?
--set limits.files.min=lots|'lots' is not a count
--sysroot none|--sysroot none: No such file
--plugin-dir none|none: No such file
--exec|only for cluster-check preflight
fs --skip fs|no check is left
CASES
    CLUSTER_CHECK_CONFIG=none.toml run cluster-check
    expect_status 2
    run cluster-check --config /dev/stdin </dev/zero
    expect_err "limit of 4 MiB"
}

test_configs_are_read_in_order_however_saved() {
    need_root
    mkdir etc overlay
    mount -t overlay -o "lowerdir=/etc,upperdir=$work/etc,workdir=$work/overlay" overlay /etc || skip "needs overlayfs"
    mkdir -p /etc/cluster-check/conf.d .config/cluster-check
    expects() {
        printf '\xef\xbb\xbf# caf\xe9\r\n[[check]]\r\nid = "limits.files"\r\n\r\nmin = 200000000%s\r\n' "$2" >"$1"
        check limits.files "${@:4}"
        expect_out "at least 200000000$3"
    }
    expects /etc/cluster-check/config.toml 1 '1  (config.toml:5)'
    expects /etc/cluster-check/conf.d/b.toml 2 2
    expects /etc/cluster-check/conf.d/a.toml 3 2
    expects /etc/cluster-check/conf.d/c.toml.rpmsave 4 2
    expects .config/cluster-check/config.toml 5 5
    CLUSTER_CHECK_CONFIG=six.toml expects six.toml 6 6
    CLUSTER_CHECK_CONFIG=six.toml expects seven.toml 7 7 --config <(sed s/06/07/ six.toml)
}

test_root_refuses_what_others_can_change() {
    need_root
    script plugins/good 'echo fine'
    script plugins/open "touch $work/ran" && chmod g+w plugins/open
    script plugins/theirs "touch $work/ran" && chown 65534 plugins/theirs
    script shared/linked "touch $work/ran" && chmod 777 shared && ln -s ../shared/linked plugins/
    check --plugin-dir plugins plugin
    expect_equal "$(json '[.results[] | .findings[0].code // .status] | join(" ")')" \
        "pass plugin-refused plugin-refused plugin-refused"
    [[ ! -e ran ]] || fail "a refused plugin ran"
    echo 'timeout = "1s"' >shared/config.toml
    check --config shared/config.toml
    expect_status 2
    expect_err "shared is writable by everyone"
    run as_user cluster-check list --config shared/config.toml
    expect_status 0
}

test_exit_status_follows_the_worst_result() {
    local code
    for code in 0 1 2 3; do script "plugins/p$code" 'echo said "$@"' "exit $code"; done
    status_of() { check --plugin-dir plugins "$@" && echo "$status"; }
    expect_equal "$(status_of 'plugin.p[01]')$(status_of 'plugin.p[01]' --strict)" 01
    expect_equal "$(status_of 'plugin.p[013]')$(status_of plugin)" 31
    printf '[[waiver]]\ncheck = "plugin.p2"\nreason = "known"\n' >waiver.toml
    check --plugin-dir plugins plugin.p2 --config waiver.toml --set 'plugin.p2.args=-w "a b"'
    expect_status 0
    expect_json '.results[0] | .findings[0].waived == "known" and .summary == "said -w a b"'
}

test_a_failed_write_is_no_success_and_loses_nothing() {
    status=0
    cluster-check limits.memlock >/dev/full 2>err || status=$?
    expect_status 3
    expect_err "No space left"
    status=0
    cluster-check limits.memlock >&- 2>&- || status=$?
    expect_status 3

    mkdir reports && echo old >reports/node.json
    run prlimit --fsize=100 cluster-check limits --format json -o reports/node.json
    expect_status 3
    expect_equal "$(ls -A reports && cat reports/node.json)" $'node.json\nold'
    run cluster-check limits --format json -o reports/node.json
    expect_equal "$(jq -r .kind reports/node.json)$(cat out)" node
}

test_colour_is_for_terminals_that_want_it() {
    need_programs script
    in_terminal() { run env "$@" "$(type -P script)" -qec 'cluster-check limits.memlock' /dev/null </dev/null; }
    in_terminal -u NO_COLOR TERM=xterm
    expect_out $'\e[32m'
    in_terminal NO_COLOR=1 TERM=xterm
    expect_no_out $'\e'
    run cluster-check limits.memlock
    expect_no_out $'\e'
}

test_every_check_has_a_manual() {
    local id
    for id in $(cluster-check list --format json | jq -r '.checks[].id'); do
        run cluster-check explain "$id"
        expect_equal "$(grep -E '^[A-Z ]+$' out | xargs)" "SYMPTOMS CAUSE WHAT IS READ PARAMETERS FINDINGS CURES"
    done
}

test_a_repair_runs_only_when_allowed_and_its_daemon_lives() {
    local name=mended-$$
    cp "$(command -v sleep)" "$name"
    script start "$work/$name 60 &" "echo \$! >$work/pid"
    printf '[[check]]\nid = "daemon.running"\nprocess = "%s"\nrepair = ["%s"]\n' "$name" "$work/start" >site.toml
    check --config site.toml daemon.running
    expect_status 1
    expect_out "--repair"
    [[ ! -e pid ]] || fail "it repaired unasked"

    check --config site.toml daemon.running --repair
    on_exit kill -KILL "$(<pid)"
    expect_status 0
    expect_json '.results[0].repair.cured'
    kill -0 "$(<pid)"
    check --config site.toml daemon.running --repair
    expect_json '.results[0].repair == null'

    run cluster-check daemon.running --set daemon.running.process=no-such --set daemon.running.repair=false --repair
    expect_status 1
    expect_out "it exited with status 1, and the check still fails"
}
