# shellcheck shell=bash
# The limits checks under real limits.

test_low_soft_limit_on_open_files() {
    ulimit -Sn 200
    check limits.files
    expect_status 1
    expect_verdict limits.files "fail soft-too-low"

    eval "$(json '.results[0].findings[0].remedies[0].command')"
    check limits.files
    expect_json '.results[0].status != "fail"'
}
