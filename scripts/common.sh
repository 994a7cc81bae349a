# shellcheck shell=bash
# Shared by the scripts here: installing what is missing, and building. All output goes to stderr.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${CLUSTER_CHECK_BUILD:-$project/build}

say() { echo "cluster-check: $*" >&2; }

# Whether a need of packages.txt is met: a program, or a header if the name has a dot or a slash.
have() {
    case $1 in
    /*) compgen -G "$1" >/dev/null ;;
    *.h | *.hpp)
        local folder
        for folder in /usr/include /usr/local/include ${CONDA_PREFIX:+"$CONDA_PREFIX/include"} \
            ${CPATH:+${CPATH//:/ }}; do
            [[ ! -e $folder/$1 ]] || return 0
        done
        return 1
        ;;
    c++) command -v "${CXX:-c++}" >/dev/null ;;
    *) PATH=$PATH:/usr/sbin:/sbin command -v "$1" >/dev/null ;;
    esac
}

# install_missing GROUP...: installs what packages.txt lists for them. If it cannot, it prints the
# command and fails.
install_missing() {
    local group need debian fedora missing=() install=() as_root=()
    if command -v apt-get >/dev/null; then
        install=(apt-get install -y --no-install-recommends)
    elif command -v dnf >/dev/null; then
        install=(dnf install -y)
    fi
    while read -r group need debian fedora; do
        [[ " $* " == *" $group "* ]] || continue
        [[ $need != libudev.h || ${CLUSTER_CHECK_UDEV:-ON} != OFF ]] || continue
        have "$need" && continue
        if [[ ${install[0]:-} != dnf ]]; then missing+=("$debian"); elif [[ $fedora ]]; then missing+=("$fedora"); fi
    done <"$project/scripts/packages.txt"
    ((${#missing[@]})) || return 0

    if ((${#install[@]} == 0)); then
        say "please install these (by their Debian names), then try again: ${missing[*]}"
        return 1
    fi
    say "installing ${missing[*]}"
    if ((EUID != 0)); then
        as_root=(sudo)
        [[ -t 0 ]] || as_root+=(-n)
    fi
    if [[ ${install[0]} == apt-get ]]; then "${as_root[@]}" apt-get update -qq >&2 || true; fi
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive "${install[@]}" "${missing[@]}" </dev/null >&2 && return 0
    say "could not install them. Run this, or ask an administrator to:"
    echo "    sudo ${install[*]} ${missing[*]}" >&2
    [[ $* != build ]] || say "without root, use conda: see docs/install.md"
    return 1
}

# configure [CMAKE_OPTION...]: runs CMake, unless the build folder already has those options.
configure() {
    local option options=("$@") stale=
    for option in CLUSTER_CHECK_UDEV CLUSTER_CHECK_WERROR; do
        if [[ -n ${!option:-} ]]; then options+=("-D$option=${!option}"); fi
    done
    [[ -f $build/build.ninja ]] || stale=yes
    for option in "${options[@]}"; do
        option=${option#-D}
        grep -qsx "${option%%=*}:[A-Z]*=${option#*=}" "$build/CMakeCache.txt" || stale=yes
    done
    [[ -z $stale ]] || cmake -S "$project" -B "$build" -G Ninja --log-level=WARNING "${options[@]}" >&2
}

configure_for_development() { configure -DCLUSTER_CHECK_TESTS=ON; }

# In a build folder of its own, with clang, whose runtime has libFuzzer.
configure_with_sanitizers() {
    build=$build-sanitize
    CXX=clang++ configure -DCLUSTER_CHECK_TESTS=ON -DCLUSTER_CHECK_SANITIZE=ON -DCMAKE_BUILD_TYPE=None
}

# compile [TARGET]: silent when there is nothing to do.
compile() {
    ninja -C "$build" -j "$(nproc)" "$@" </dev/null |
        { grep --line-buffered -vE '^ninja: (Entering|no work)|Re-checking globbed' || true; } >&2
}

# in_conda FOLDER COMMAND...: runs it in the environment of environment.yml, kept in that folder.
in_conda() {
    local tool wanted=$project/environment.yml
    tool=$(type -P micromamba mamba conda | head -n 1) || true
    [[ $tool ]] || { say "this needs micromamba, mamba or conda on PATH" && return 1; }
    if ! cmp -s "$wanted" "$1/environment.yml"; then
        say "installing environment.yml into $1"
        rm -rf "$1"
        "$tool" env create --yes --quiet --prefix "$1" --file "$wanted" >&2 || return
        cp "$wanted" "$1/"
    fi
    "$tool" run --prefix "$@"
}
