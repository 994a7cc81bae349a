# Man pages, completions and the check reference, which a small program makes from the tables.
# They land in `manual_folder`, which stays unset if that program cannot run here.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(NOTICE "No man pages or completions: a cross build needs CMAKE_CROSSCOMPILING_EMULATOR for them")
    return()
endif()

add_executable(make-manual manual/main.cpp)
add_folders(make-manual manual)
set_source_files_properties(manual/main.cpp PROPERTIES UNITY_GROUP manual)
target_link_libraries(make-manual PRIVATE cluster_check)
target_compile_options(make-manual PRIVATE -O0)
target_link_options(make-manual PRIVATE -static-libstdc++ -static-libgcc)

set(manual_folder "${PROJECT_BINARY_DIR}/manual")
file(MAKE_DIRECTORY "${manual_folder}")
set(manual_files cluster-check.1 cluster-check-checks.7 checks.md cluster-check.bash _cluster-check)
list(TRANSFORM manual_files PREPEND "${manual_folder}/")
string(TIMESTAMP today "%Y-%m-%d" UTC)  # Or SOURCE_DATE_EPOCH.
add_custom_command(OUTPUT ${manual_files} DEPENDS make-manual VERBATIM
    COMMAND make-manual "${manual_folder}" "${today}"
    COMMENT "Writing the man pages and completions")
add_custom_target(manuals ALL DEPENDS ${manual_files})
