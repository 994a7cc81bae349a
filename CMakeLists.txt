cmake_minimum_required(VERSION 3.20)
project(cluster-check VERSION 0.1.0 LANGUAGES CXX)

option(CLUSTER_CHECK_UDEV "Scan devices through libudev" ON)
option(CLUSTER_CHECK_TESTS "Build the tests" OFF)
option(CLUSTER_CHECK_WERROR "Treat warnings as errors" OFF)
option(CLUSTER_CHECK_SANITIZE "Build with ASan, UBSan and libFuzzer; needs clang" OFF)
option(CLUSTER_CHECK_UNITY "Compile each folder as one unit: several times faster from cold" ON)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    message(FATAL_ERROR "cluster-check is for Linux only")
endif()
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/helpers.cmake)
find_package(Threads REQUIRED)

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE "${PROJECT_SOURCE_DIR}")
# Members that a designated initialiser leaves out are meant to be empty. GCC 12 raises false
# -Wrestrict and -Wmaybe-uninitialized alarms inside std::string and std::optional.
target_compile_options(settings INTERFACE
    -Wall -Wextra -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
    "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>"
    "$<$<BOOL:${CLUSTER_CHECK_WERROR}>:-Werror>"
    -ffunction-sections -fdata-sections)
target_compile_definitions(settings INTERFACE
    CLUSTER_CHECK_VERSION="${PROJECT_VERSION}" CLUSTER_CHECK_UDEV=$<BOOL:${CLUSTER_CHECK_UDEV}>)
target_link_libraries(settings INTERFACE ${CMAKE_DL_LIBS} Threads::Threads)

# Only headers are needed. What has a library is compiled in or loaded when a check wants it.
require_header(fmt/format-inl.h fmt)
if(EXISTS "${INCLUDE_fmt_format_inl_h}/fmt/base.h")
    # In recent releases, fmt/core.h declares fmt::format only when asked to.
    target_compile_definitions(settings INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
require_header(toml++/toml.h toml++)
require_header(nlohmann/json.hpp nlohmann/json)
require_header(hwloc.h hwloc)
require_header(infiniband/verbs.h "rdma-core (libibverbs)")
require_header(infiniband/umad.h "rdma-core (libibumad)")
if(CLUSTER_CHECK_UDEV)
    require_header(libudev.h "libudev (or configure with -DCLUSTER_CHECK_UDEV=OFF)")
endif()

add_library(cluster_check STATIC)
add_folders(cluster_check sys node checks runner reports preflight nhc hooks cli)
# A run spends more time faulting its code in, in each worker, than executing it. So only the folders
# that merge thousands of reports are built for speed, and the rest for size.
target_compile_options(cluster_check PRIVATE "$<$<CONFIG:Release>:-Os>")
add_library(bulk OBJECT)
add_folders(bulk core fleet)
target_link_libraries(bulk PRIVATE settings)
target_sources(cluster_check PRIVATE $<TARGET_OBJECTS:bulk>)
if(CLUSTER_CHECK_SANITIZE)
    set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
    foreach(target IN ITEMS cluster_check bulk)
        target_compile_options(${target} PRIVATE -O1
            PUBLIC ${sanitizers} -gline-tables-only -D_GLIBCXX_ASSERTIONS)
    endforeach()
    target_link_options(cluster_check PUBLIC ${sanitizers})
endif()
embed_text(cluster_check reports/page_files.h page_markup reports/page/page.html)
embed_text(cluster_check reports/page_files.h page_style reports/page/page.css)
embed_text(cluster_check reports/page_files.h page_script reports/page/parts.js
    reports/page/model.js reports/page/node.js reports/page/map.js reports/page/plot.js
    reports/page/fleet.js reports/page/main.js)
target_link_libraries(cluster_check PUBLIC settings)
# A speed test that does not reach the hardware's limit reveals nothing, whatever the build type.
set_source_files_properties(checks/bench/kernels.cpp checks/bench/loads.cpp
    PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)

# libc stays dynamic, because a static program crashes inside MPI. The C++ runtime is linked in:
# that halves the time to start, and leaves glibc as the only need.
add_executable(cluster-check cli/main.cpp)
target_link_libraries(cluster-check PRIVATE cluster_check)
target_link_options(cluster-check PRIVATE -static-libstdc++ -static-libgcc
    LINKER:--gc-sections LINKER:--as-needed LINKER:-z,relro,-z,now)
# conda's compilers always add their own library folder to the program's search path. The checks
# must load the node's libraries, and root must load none from a user's folder.
if(CMAKE_CXX_COMPILER MATCHES "-conda-[^/]*$")
    add_custom_command(TARGET cluster-check POST_BUILD VERBATIM COMMAND "${CMAKE_COMMAND}"
        "-Dprogram=$<TARGET_FILE:cluster-check>" -P "${PROJECT_SOURCE_DIR}/cmake/remove_rpath.cmake")
endif()

include(cmake/manual.cmake)
include(cmake/install.cmake)

if(CLUSTER_CHECK_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
