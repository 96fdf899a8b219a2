# What `cmake --install` and `cpack` install. The program finds all of it relative to itself.

set(manual_page ${PROJECT_BINARY_DIR}/bootfarm.1.gz)
add_custom_command(TARGET bootfarm POST_BUILD BYPRODUCTS ${manual_page} VERBATIM
                   COMMAND ${CMAKE_CURRENT_LIST_DIR}/manual $<TARGET_FILE:bootfarm> ${manual_page})

install(TARGETS bootfarm DESTINATION bin)
install(TARGETS bootfarm-clock bootfarm-code bootfarm-keeper DESTINATION lib/bootfarm)
if(TARGET bootfarm-tracer)
  install(TARGETS bootfarm-tracer DESTINATION lib/bootfarm)
endif()
install(DIRECTORY config grafana guests DESTINATION share/bootfarm USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs DESTINATION share/doc/bootfarm)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/bootfarm)
install(FILES packaging/copyright DESTINATION share/doc/bootfarm)
install(FILES LICENSE DESTINATION share/doc/bootfarm)
install(FILES ${manual_page} DESTINATION share/man/man1)
install(FILES packaging/bootfarm.bash DESTINATION share/bash-completion/completions RENAME bootfarm)
install(FILES packaging/bootfarm.zsh DESTINATION share/zsh/vendor-completions RENAME _bootfarm)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The bootfarm project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "boots an embedded image many times, and judges the series")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Says with a stated confidence how often a Linux or RTOS image becomes ready\nin QEMU, how fast, and where and why it fails.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "debian-installer-12-netboot-arm64, qemu-system-arm, qemu-system-misc, qemu-system-x86, qemu-utils")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "bubblewrap, e2fsprogs, gcc, gcc-aarch64-linux-gnu, libc6-dev, libc6-dev-arm64-cross")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "gcc-arm-linux-gnueabihf, gcc-riscv64-linux-gnu, gdb-multiarch, git, graphviz, linux-source-6.12, prometheus")
include(CPack)
