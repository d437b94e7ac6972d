# Each folder's C files make one program, FOLDER_tests, and each file with a TEST is a test for CTest.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${sources})
target_link_libraries(test_support PUBLIC ingot_io ingot_llvm PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           INGOT_BUILD_DIR="${PROJECT_BINARY_DIR}")

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c)
list(FILTER files EXCLUDE REGEX "^support/|/data/")
foreach(file IN LISTS files)
    string(REGEX MATCH "^[^/]+" folder "${file}")
    if(NOT TARGET ${folder}_tests)
        add_executable(${folder}_tests)
        target_link_libraries(${folder}_tests PRIVATE test_support)
        if(NOT folder STREQUAL "runtime") # which must stand without the compiler
            target_link_libraries(${folder}_tests PRIVATE ingot_compiler)
        endif()
    endif()
    target_sources(${folder}_tests PRIVATE "${file}")
    file(STRINGS "${file}" has_test REGEX "^TEST\\(" LIMIT_COUNT 1)
    if(has_test)
        add_test(NAME "${file}" COMMAND ${folder}_tests "tests/${file}")
        if(file MATCHES "^driver/packaging/") # these run other builds, which sanitizers would only slow down
            set_tests_properties("${file}" PROPERTIES LABELS packaging COST 100)
        endif()
    endif()
endforeach()
