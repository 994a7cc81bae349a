# Installs each hook as a link to the program, which knows from the link's name what to do.
# The links are relative, so a tree that is staged or moved keeps working.
include(GNUInstallDirs)

set(CLUSTER_CHECK_HOOKS
    slurm-prolog slurm-epilog slurm-health slurm-task-prolog pbs torque sge-prolog sge-load-sensor
    lsf flux node-problem-detector)

file(RELATIVE_PATH hook_target
    "${CMAKE_INSTALL_FULL_LIBEXECDIR}/cluster-check" "${CMAKE_INSTALL_FULL_BINDIR}/cluster-check")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/hook-links")
foreach(hook IN LISTS CLUSTER_CHECK_HOOKS)
    file(CREATE_LINK "${hook_target}" "${PROJECT_BINARY_DIR}/hook-links/${hook}" SYMBOLIC)
    install(FILES "${PROJECT_BINARY_DIR}/hook-links/${hook}"
        DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/cluster-check")
endforeach()
