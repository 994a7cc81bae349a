# shellcheck shell=bash disable=SC2154
# What `cmake --install` installs: the manual, the completions, the example and the systemd units.

install_to() { cmake --install "$build" --prefix "$1" >/dev/null; }

test_the_check_reference_is_fresh() {
    diff -u "$project/docs/checks.md" "$build/manual/checks.md" >"$work/out" ||
        fail "docs/checks.md is stale; refresh it with: scripts/update-docs"
}

# One test for all that installs, since two at once would share files in the build folder.
test_an_installation_works() {
    DESTDIR=$work/staged install_to /opt/cc
    grep -qF 'ExecStart="/opt/cc/bin/cluster-check" ' staged/opt/cc/lib/systemd/system/*.service
    expect_equal "$(find staged -not -type d -not -path 'staged/opt/cc/*')" ''
    ! grep -rlIF -e "$work" -e "$build" staged || fail "those files name the staging or build folder"

    install_to "a prefix"
    local prefix="$work/a prefix" file
    for file in man/man1/cluster-check.1 man/man7/cluster-check-checks.7 doc/cluster-check/docs/checks.md \
        cluster-check/schema/node.schema.json bash-completion/completions/cluster-check \
        zsh/site-functions/_cluster-check; do
        [[ -s $prefix/share/$file ]] || fail "not installed: share/$file"
    done
    run as_user "$prefix/bin/cluster-check" limits.files --format json --state-dir "$work/state"
    expect_json '.results | length == 1'
    expect_equal "$(realpath "$prefix"/libexec/cluster-check/* | sort -u)" "$prefix/bin/cluster-check"

    local units=$prefix/lib/systemd/system
    if command -v systemd-analyze >/dev/null; then
        run systemd-analyze verify --man=no "$units"/cluster-check-prometheus.{service,timer}
        expect_status 0
        ! grep cluster-check "$work/err" || fail "systemd objects to the units"
    fi
    need_root
    local command
    command=$(sed -n 's/^ExecStart=//p' "$units/cluster-check-prometheus.service")
    TEXTFILE_DIR=$work run bash -c "$command"
    grep -q '^cluster_check_.*check="memory.size"' cluster-check.prom || fail "the service wrote no metrics"
    expect_equal "$(stat -c %a cluster-check.prom)" 644
    run bash -c "${command%%--format*} --format json"
    expect_json '[.results[].scope] | unique == ["node"]'
    check --scope process
    expect_json '[.results[].scope] | unique == ["process"]'
}

test_the_example_config_is_valid_on_every_kind_of_node() {
    cp "$project/packaging/config.example.toml" .
    local host
    for host in cn017 gpu1 login1; do
        run cluster-check list --config config.example.toml --host "$host" --profile quick
        expect_status 0
    done
}

test_the_man_pages_are_complete_and_well_formed() {
    need_programs mandoc
    run mandoc -T lint -W warning "$build"/manual/*.[17]
    expect_status 0
    shown() { mandoc -T ascii -O width=1000 "$build/manual/$1" | sed 's/.\x08//g' >"$work/out"; }
    local word
    shown cluster-check.1
    for word in $(cluster-check --help | grep -oE -- '^  (-., )?--[a-z-]+|^  cluster-check [a-z-]+' | awk '{print $NF}'); do
        expect_out "$word"
    done
    expect_out "--mpirun 'CMD ARGS'"
    shown cluster-check-checks.7
    cluster-check list --format json |
        jq -r '.checks[] | .id, .parameters[].help, .findings[].code, (.cures | split("\n")[] | ltrimstr("    "))' |
        grep -v '[^ -~]' | tr -s ' ' | sed 's/^ //' >wanted
    tr -s ' ' <"$work/out" >page
    expect_equal "$(jq -Rr --rawfile page page 'select(. as $line | $page | contains($line) | not)' wanted)" ''
}

# expect_completions SHELL SET_UP: types each line into the real shell, on a terminal, with a tab
# for each >, and compares what the command then gets.
expect_completions() {
    type -P script >/dev/null || skip "needs script"
    mkdir some-folder
    touch site.toml some-file
    local typed wanted
    while IFS='|' read -r typed wanted; do
        printf 'cluster-check %s\n' "${typed//>/$'\t'}" >>typed
        echo "$wanted" >>wanted
    done <<'END'
prefl>|preflight
fabric.po> --stri>|fabric.ports --strict
explain limits.mem>|explain limits.memlock
list prefl>|list prefl
--skip fabric.po> limits.mem>|--skip fabric.ports limits.memlock
--format js>|--format json
--format=js>|--format=json
--profile pro>|--profile prolog
--profiler lik> --color ne>|--profiler likwid --color never
--config sit>|--config site.toml
-o sit>|-o site.toml
-q report sit> --nodes-file sit>|-q report site.toml --nodes-file site.toml
--sysroot some-f>x|--sysroot some-folder/x
--set limits.files.mi>4096 expl>|--set limits.files.min=4096 explain
hook slurm-h> --dry>|hook slurm-health --dry-run
--exe>|--exe
--ranks 4 preflight --exe>|--ranks 4 preflight --exec
preflight -- sha256s> sit>|preflight -- sha256sum site.toml
preflight cat --stri>|preflight cat --stri
END
    script "$work/bin/cluster-check" "echo \"\$*\" >>$work/got"
    touch got
    # A line is typed only when the one before has run, so that no key is lost between prompts.
    type_lines() {
        local line count=0
        # shellcheck disable=SC2317
        has_run() { (($(wc -l <got) >= count)); }
        echo "$2; touch ready"
        eventually test -e ready
        while IFS= read -r line; do
            echo "$line"
            count=$((count + 1))
            eventually has_run
        done <typed
        echo exit
    }
    type_lines "$@" | TERM=xterm command script -qc "$1" /dev/null >"$work/err"
    diff -u wanted got >"$work/out" || fail "$1 completes otherwise"
}

test_bash_completes() {
    expect_completions 'bash --norc' "source '$build/manual/cluster-check.bash'"
}

test_zsh_completes() {
    need_programs zsh
    expect_completions 'zsh -f' "fpath=('$build/manual' \$fpath); autoload compinit; compinit -u -D"
}
