# Finds a header, or stops with the name of what provides it.
function(require_header header provider)
    string(MAKE_C_IDENTIFIER "INCLUDE_${header}" variable)
    find_path(${variable} "${header}")
    if(NOT ${variable})
        message(FATAL_ERROR "${header} is missing: install the headers of ${provider}")
    endif()
    target_include_directories(settings SYSTEM INTERFACE "${${variable}}")
endfunction()

# Adds every source file under the folders, so that a new file needs no line here. In a unity
# build each folder is one unit, named after it; so names private to a file must differ within
# a folder. Files that hold a third-party library stay apart.
function(add_folders target)
    list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE globs)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${globs})
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    target_sources(${target} PRIVATE ${sources})
    set_target_properties(${target} PROPERTIES
        UNITY_BUILD ${CLUSTER_CHECK_UNITY} UNITY_BUILD_MODE GROUP)
    foreach(source IN LISTS sources)
        file(RELATIVE_PATH relative "${PROJECT_SOURCE_DIR}" "${source}")
        if(NOT relative MATCHES "^(core/json|core/fmt_library|runner/toml)\\.cpp$")
            get_filename_component(folder "${relative}" DIRECTORY)
            string(MAKE_C_IDENTIFIER "${folder}" group)
            set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
        endif()
    endforeach()
endfunction()

# embed_text(TARGET HEADER NAME FILE...): defines the std::string_view NAME, which HEADER declares,
# as the text of the files, one after the other.
function(embed_text target header name)
    set(text "")
    foreach(file IN LISTS ARGN)
        file(READ "${file}" part)
        string(APPEND text "${part}")
    endforeach()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    set(source "${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.cpp")
    file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include "@header@"
using namespace std::string_view_literals;
const std::string_view cluster_check::@name@ = R"embedded(@text@)embedded"sv;
]])
    target_sources(${target} PRIVATE "${source}")
endfunction()
