# shellcheck shell=bash
# shellcheck disable=SC2016
# command.loads against the real loader: it must pass exactly the programs that start.

# library FILE [FLAGS...]: one that defines a function named after it, as "a" for liba.so.
library() {
    local name=${1##*/lib}
    mkdir -p "$(dirname "$1")"
    echo "int ${name%%.*}(void) { return 0; }" |
        cc -shared -fPIC -o "$1" -x c - -x none -Wl,--no-as-needed "${@:2}"
}

program() {
    echo 'int a(void); int main(void) { return a(); }' |
        cc -o app -x c - -x none -Wl,--allow-shlib-undefined "$@" 2>/dev/null
}

# agrees VERDICT: we give that verdict, and the program does as we say.
agrees() {
    local starts=fail
    if ./app 2>/dev/null; then starts=pass; fi
    expect_equal "$starts" "${1%% *}"
    check command.loads --set command.loads.program=./app
    expect_verdict command.loads "$1"
}

test_libraries_are_those_that_ldd_lists() {
    need_programs ldd
    local name path
    for name in bash jq ip cmake ssh perf mpirun.openmpi mpiexec.hydra; do
        path=$(command -v "$name") || continue
        [[ $(head -c 2 "$path") != '#!' ]] || continue
        check command.loads --set "command.loads.program=$path"
        expect_verdict command.loads pass
        expect_equal "$(json '.results[0].facts.libraries[]' | sort)" \
            "$(ldd "$path" | awk '$2 == "=>" && $1 !~ /^\// { print $3 }' | sort)"
    done
}

test_rpath_is_inherited_and_runpath_is_not() {
    need_programs cc
    library lib/libb.so
    library lib/liba.so -Llib -lb
    program -Llib -la
    agrees "fail missing-library(liba.so)"
    LD_LIBRARY_PATH="/nowhere;lib" agrees pass
    program -Llib -la -Wl,--enable-new-dtags,-rpath,'$ORIGIN/lib'
    agrees "fail missing-library(libb.so)"
    program -Llib -la -Wl,--disable-new-dtags,-rpath,'${ORIGIN}/lib'
    agrees pass

    # $ORIGIN is the folder of the real file, and RPATH comes before LD_LIBRARY_PATH.
    mkdir real
    mv app lib real/
    ln -s real/app app
    echo junk >liba.so
    LD_LIBRARY_PATH=: agrees pass
    rm app
    program -Wl,--no-as-needed -Lreal/lib -la -lb -Wl,--enable-new-dtags,-rpath,"$work/real/lib"
    agrees pass
    mv liba.so libb.so
    LD_LIBRARY_PATH=: agrees "fail bad-library(libb.so)"
}

test_symbol_versions_and_hwcaps() {
    need_programs cc
    echo 'V_1 { global: *; };' >old.map
    echo 'V_2 { global: *; };' >new.map
    library old/liba.so -Wl,--version-script=old.map
    library new/liba.so -Wl,--version-script=new.map
    program -Lnew -la
    LD_LIBRARY_PATH=new:old agrees pass
    LD_LIBRARY_PATH=old:new agrees "fail missing-version(liba.so)"

    local level
    level=$("$(ldd /bin/sh | awk '/ld-|ld64/ { print $1 }')" --help 2>/dev/null |
        awk '/glibc-hwcaps dir/ { on = 1 } /^$/ { on = 0 } on && /supported/ { print $1; exit }')
    [[ -n $level ]] || return 0
    mkdir -p "old/glibc-hwcaps/$level"
    cp new/liba.so "old/glibc-hwcaps/$level/"
    LD_LIBRARY_PATH=old agrees pass
}

test_the_loaders_cache() {
    need_root
    need_programs cc ldconfig
    library site/liba.so.1 -Wl,-soname,liba.so.1
    program site/liba.so.1
    agrees "fail missing-library(liba.so.1)"
    mount -t tmpfs tmpfs /var/cache
    ldconfig -X -C "$work/cache" "$work/site"
    mount --bind cache /etc/ld.so.cache
    agrees pass
}

test_programs_for_elsewhere() {
    need_programs cc
    library lib/liba.so
    program "$work/lib/liba.so" -Wl,--dynamic-linker=/nowhere/ld.so
    agrees "fail no-interpreter(./app)"
    cp /bin/true app
    printf '\062\000' | dd of=app bs=1 seek=18 conv=notrunc status=none
    check command.loads --set command.loads.program=./app
    expect_json '.results[0].findings[0] | .code == "wrong-architecture" and .observed == "built for ia64"'
}

test_a_script_from_windows_and_its_cure() {
    printf '#!/bin/sh\r\ntrue\r\n' >app
    chmod +x app
    agrees "fail crlf(./app)"
    eval "$(json '.results[0].findings[0].remedies[0].command')"
    agrees pass
}
