# What `cmake --install` installs. All of it follows --prefix and DESTDIR; nothing goes to /etc.
include(GNUInstallDirs)
set(CLUSTER_CHECK_UNITDIR lib/systemd/system CACHE STRING "Where systemd's units go")
set(CLUSTER_CHECK_ZSHDIR "${CMAKE_INSTALL_DATADIR}/zsh/site-functions" CACHE STRING
    "Where zsh's completions go")
set(own_data "${CMAKE_INSTALL_DATADIR}/cluster-check")

install(TARGETS cluster-check RUNTIME)
install(FILES packaging/config.example.toml DESTINATION "${own_data}")
install(DIRECTORY schema DESTINATION "${own_data}")
install(FILES LICENSE TYPE DOC)
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)

if(manual_folder)
    install(FILES "${manual_folder}/cluster-check.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
    install(FILES "${manual_folder}/cluster-check-checks.7" DESTINATION "${CMAKE_INSTALL_MANDIR}/man7")
    install(FILES "${manual_folder}/cluster-check.bash" RENAME cluster-check
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
    install(FILES "${manual_folder}/_cluster-check" DESTINATION "${CLUSTER_CHECK_ZSHDIR}")
endif()

# The service names the program by its full path, which is known only when installing.
set(service "${PROJECT_BINARY_DIR}/cluster-check-prometheus.service")
install(CODE "
    get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}/\" ABSOLUTE)
    get_filename_component(program \"${CMAKE_INSTALL_BINDIR}/cluster-check\" ABSOLUTE BASE_DIR \"\${prefix}\")
    configure_file(\"${PROJECT_SOURCE_DIR}/packaging/cluster-check-prometheus.service.in\" \"${service}\" @ONLY)
    # An installed file with the same time stamp would be kept, whatever it holds.
    set(ENV{CMAKE_INSTALL_ALWAYS} 1)")
install(FILES "${service}" packaging/cluster-check-prometheus.timer DESTINATION "${CLUSTER_CHECK_UNITDIR}")

include("${CMAKE_CURRENT_LIST_DIR}/hooks.cmake")
