# What `cmake --install` and `cpack` install. The program finds all of it relative to itself.

set(manual_page ${PROJECT_BINARY_DIR}/bootfarm.1.gz)
add_custom_command(TARGET bootfarm POST_BUILD BYPRODUCTS ${manual_page} VERBATIM
                   COMMAND ${CMAKE_CURRENT_LIST_DIR}/manual $<TARGET_FILE:bootfarm> ${manual_page})

# Debian wants a changelog in its own format, which only points to the real one.
set(maintainer "The bootfarm project <maintainers@bootfarm.invalid>")
string(TIMESTAMP today "%a, %d %b %Y 00:00:00 +0000" UTC)
file(WRITE ${PROJECT_BINARY_DIR}/changelog "bootfarm (${PROJECT_VERSION}) unstable; urgency=medium\n\n"
     "  * See CHANGELOG.md, beside this file.\n\n -- ${maintainer}  ${today}\n")
execute_process(COMMAND gzip -9nf ${PROJECT_BINARY_DIR}/changelog COMMAND_ERROR_IS_FATAL ANY)

install(TARGETS bootfarm DESTINATION bin)
# One folder up, CPack would take these for public libraries.
install(TARGETS bootfarm-clock bootfarm-code DESTINATION lib/bootfarm/qemu)
install(TARGETS bootfarm-keeper DESTINATION lib/bootfarm)
if(TARGET bootfarm-tracer)
  install(TARGETS bootfarm-tracer DESTINATION lib/bootfarm)
endif()

# packaging/shims makes these. Without them, the program builds the one that it needs on first use.
install(DIRECTORY ${PROJECT_BINARY_DIR}/shims DESTINATION lib/bootfarm OPTIONAL)

install(DIRECTORY config grafana guests DESTINATION share/bootfarm USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs DESTINATION share/doc/bootfarm)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/bootfarm)
install(FILES ${PROJECT_BINARY_DIR}/changelog.gz DESTINATION share/doc/bootfarm)
install(FILES packaging/lintian-overrides DESTINATION share/lintian/overrides RENAME bootfarm)
install(FILES packaging/copyright DESTINATION share/doc/bootfarm)
install(FILES LICENSE DESTINATION share/doc/bootfarm)
install(FILES ${manual_page} DESTINATION share/man/man1)
install(FILES packaging/bootfarm.bash DESTINATION share/bash-completion/completions RENAME bootfarm)
install(FILES packaging/bootfarm.zsh DESTINATION share/zsh/vendor-completions RENAME _bootfarm)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT ${maintainer})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "boots an embedded image many times, and judges the series")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Says with a stated confidence how often a Linux or RTOS image becomes ready\nin QEMU, how fast, and where and why it fails.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "debian-installer-netboot-arm64, qemu-system-arm, qemu-system-misc, qemu-system-riscv64, qemu-system-x86, qemu-utils")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "bubblewrap, e2fsprogs, squashfs-tools")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "gcc, gcc-aarch64-linux-gnu, gcc-arm-linux-gnueabihf, gcc-riscv64-linux-gnu, gdb-multiarch, git, graphviz, linux-source-6.12, prometheus")
include(CPack)
