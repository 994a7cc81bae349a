require_header(doctest/doctest.h doctest)

# Unit tests: one program, and one ctest entry for each *_test.cpp.
add_executable(unit-tests support/main.cpp)
add_folders(unit-tests support core sys node checks runner reports preflight nhc fleet hooks cli fuzz)
target_link_libraries(unit-tests PRIVATE cluster_check)
target_compile_options(unit-tests PRIVATE -O0)
target_compile_definitions(unit-tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
set_source_files_properties(fuzz/replay_test.cpp PROPERTIES
    COMPILE_DEFINITIONS TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

if(CLUSTER_CHECK_SANITIZE)
    add_executable(fuzzer EXCLUDE_FROM_ALL
        fuzz/main.cpp fuzz/targets.cpp support/fake_node.cpp support/scene.cpp)
    target_link_libraries(fuzzer PRIVATE cluster_check -fsanitize=fuzzer)
endif()

file(GLOB_RECURSE unit_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
foreach(file IN LISTS unit_files)
    string(REGEX REPLACE "_test\\.cpp$" "" name "unit/${file}")
    add_test(NAME "${name}" COMMAND unit-tests "--source-file=*tests/${file}")
    set_tests_properties("${name}" PROPERTIES TIMEOUT 120 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
    if(CMAKE_CROSSCOMPILING)
        set_tests_properties("${name}" PROPERTIES TIMEOUT 900)
    endif()
endforeach()

# What system tests need beside the program: tools/NAME.cpp becomes tools/NAME, and
# tools/libNAME.cpp the library tools/libNAME.so.
file(GLOB tool_files CONFIGURE_DEPENDS tools/*.cpp)
foreach(file IN LISTS tool_files)
    get_filename_component(name "${file}" NAME_WE)
    if(name MATCHES "^lib")
        add_library(${name} MODULE "${file}")
    else()
        add_executable(${name} "${file}")
    endif()
    target_link_libraries(${name} PRIVATE settings)
    set_target_properties(${name} PROPERTIES PREFIX ""
        RUNTIME_OUTPUT_DIRECTORY tools LIBRARY_OUTPUT_DIRECTORY tools)
endforeach()

# System tests run the real program: one ctest entry for each function test_* in system/*.sh.
# Those named test_*_alone measure something, so no other test runs beside them. Those named
# test_*_in_vm need an image and test_*_in_ibsim a simulator, which are fetched first, where there
# is a network.
add_test(NAME setup/vm COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/support/vm.sh" "${PROJECT_BINARY_DIR}")
set_tests_properties(setup/vm PROPERTIES TIMEOUT 400 SKIP_RETURN_CODE 77 FIXTURES_SETUP vm)
add_test(NAME setup/ibsim COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/support/ibsim.sh" "${PROJECT_BINARY_DIR}")
set_tests_properties(setup/ibsim PROPERTIES TIMEOUT 400 SKIP_RETURN_CODE 77 FIXTURES_SETUP ibsim)
file(GLOB system_files CONFIGURE_DEPENDS system/*.sh)
foreach(file IN LISTS system_files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    get_filename_component(suite "${file}" NAME_WE)
    file(STRINGS "${file}" functions REGEX "^test_[a-z0-9_]+\\(\\)")
    foreach(line IN LISTS functions)
        string(REGEX REPLACE "^test_([a-z0-9_]+).*" "\\1" case "${line}")
        set(name "system/${suite}/${case}")
        add_test(NAME "${name}" COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/support/run-case"
            "${PROJECT_BINARY_DIR}" "${file}" "test_${case}")
        set_tests_properties("${name}" PROPERTIES TIMEOUT 400 SKIP_RETURN_CODE 77)
        if(case MATCHES "_alone$")
            set_tests_properties("${name}" PROPERTIES RUN_SERIAL ON)
        elseif(case MATCHES "_in_(vm|ibsim)$")
            set_tests_properties("${name}" PROPERTIES FIXTURES_REQUIRED "${CMAKE_MATCH_1}")
        endif()
    endforeach()
endforeach()
