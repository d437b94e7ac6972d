# What `cmake --install` and `cpack` deliver. Every path is relative to the prefix, so an install can move.
include(CMakePackageConfigHelpers)

install(TARGETS ingot)
install(FILES "${PROJECT_BINARY_DIR}/libingot_rt.a" "${PROJECT_BINARY_DIR}/libingot_io.a" TYPE LIB)
foreach(architecture aarch64 x86_64) # from scripts/build-cross-runtime
    install(DIRECTORY "${PROJECT_BINARY_DIR}/ingot-${architecture}" TYPE LIB OPTIONAL)
endforeach()
install(FILES runtime/ingot.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/ingot")
install(DIRECTORY runtime DESTINATION "${CMAKE_INSTALL_DATADIR}/ingot") # for other toolchains to build
install(FILES docs/graph.schema.json DESTINATION "${CMAKE_INSTALL_DATADIR}/ingot")
install(FILES docs/ingot.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES driver/completion.bash RENAME ingot
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(DIRECTORY docs examples DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/ingot" USE_SOURCE_PERMISSIONS)
install(FILES README.md CHANGELOG.md DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/ingot")

set(package "${PROJECT_BINARY_DIR}/package")
configure_package_config_file(cmake/IngotConfig.cmake.in "${package}/IngotConfig.cmake"
    INSTALL_DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/Ingot"
    PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_DATADIR
    NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file("${package}/IngotConfigVersion.cmake" COMPATIBILITY SameMinorVersion
                                 ARCH_INDEPENDENT)
install(FILES "${package}/IngotConfig.cmake" "${package}/IngotConfigVersion.cmake" cmake/IngotAddModel.cmake
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/Ingot")

file(RELATIVE_PATH prefix_from_pkgconfig "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig "${prefix_from_pkgconfig}")
configure_file(cmake/ingot.pc.in "${package}/ingot.pc" @ONLY)
install(FILES "${package}/ingot.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME ingot)
set(CPACK_PACKAGE_CONTACT "The Ingot maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "Compiles a YAML graph of TensorFlow ops to an object file and a C header, or to a static executable.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# `ingot build` runs the C compiler, and links these libraries' static archives.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | c-compiler, binutils, libc6-dev, libyajl-dev, libdeflate-dev")
include(CPack)
