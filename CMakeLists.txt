cmake_minimum_required(VERSION 3.25)
project(bootfarm VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
option(BOOTFARM_TESTS "Build the test suites" ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow=local -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -Werror)
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# Only for C++: the C code runs inside QEMU and Valgrind. CAF's actors call through null on purpose.
option(BOOTFARM_SANITIZE "Build with ASan and UBSan" OFF)
option(BOOTFARM_FUZZ "Build the fuzzer, with Clang and the sanitizers" OFF)
if(BOOTFARM_SANITIZE OR BOOTFARM_FUZZ)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=null -fno-sanitize-recover=all)
  if(BOOTFARM_FUZZ)
    list(APPEND sanitizers -fsanitize=fuzzer-no-link -Wno-unknown-warning-option -gline-tables-only)
  endif()
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitizers};-Og;-fno-omit-frame-pointer>")
  # The sanitizers' data has a million addresses, which a PIE would relocate at every start.
  add_link_options("$<$<LINK_LANGUAGE:CXX>:${sanitizers};-no-pie>")
endif()

find_package(Boost CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(fmt REQUIRED)
find_package(LibArchive REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(pugixml REQUIRED)
find_package(simdjson REQUIRED)
find_package(pegtl REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_path(MSGPACK msgpack.hpp REQUIRED)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
find_library(BLKID blkid REQUIRED)
find_library(BUDDY bdd REQUIRED)
find_library(CAF_CORE caf_core REQUIRED)
find_library(CAPSTONE capstone REQUIRED)
find_library(CIVETWEB civetweb REQUIRED)
find_library(DW dw REQUIRED)
find_library(ELF elf REQUIRED)
find_library(EXT2FS ext2fs REQUIRED)
find_library(FDT fdt REQUIRED)
find_library(RE2 re2 REQUIRED)
find_library(ZSTD zstd REQUIRED)

# Most of a file's time goes to the libraries' headers and templates, so each target is compiled as
# one unit. A file-local name therefore has to be unique in its layer.
option(BOOTFARM_UNITY "Compile each layer as one unit; without, a small change builds faster" ON)
set(CMAKE_UNITY_BUILD ${BOOTFARM_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# One library a folder. Each sees the headers of only those folders that it links, so an include
# against the layering does not compile.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  set(view ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${view}/${name} SYMBOLIC)
  target_include_directories(${name} PUBLIC ${view})
  target_link_libraries(${name} ${ARGN})
endfunction()

add_layer(models PUBLIC fmt::fmt Boost::headers PRIVATE ${BUDDY} Eigen3::Eigen)
add_layer(parsers PUBLIC models PRIVATE ${CAPSTONE} ${DW} ${ELF} ${RE2} PkgConfig::toml yaml-cpp
          nlohmann_json::nlohmann_json simdjson::simdjson taocpp::pegtl)
add_layer(host PUBLIC parsers PRIVATE ${CIVETWEB} Threads::Threads OpenSSL::Crypto LibArchive::LibArchive
          ZLIB::ZLIB ${BLKID} ${ELF} ${EXT2FS} ${FDT} ${ZSTD} nlohmann_json::nlohmann_json)
# The host shares a header with the guest's shim. Ninja cannot follow ".." out of a linked folder.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/guests ${PROJECT_BINARY_DIR}/include/host/guests SYMBOLIC)
target_compile_definitions(host PRIVATE MSGPACK_NO_BOOST)
# With -Og, GCC takes the matched new and delete of msgpack's zone for a mismatch.
target_compile_options(host PRIVATE $<$<BOOL:${BOOTFARM_SANITIZE}>:-Wno-mismatched-new-delete>)
add_layer(actors PUBLIC host PRIVATE ${CAF_CORE})
add_layer(workflows PUBLIC actors)
add_layer(reports PUBLIC models prometheus-cpp::core nlohmann_json::nlohmann_json
          PRIVATE pugixml::pugixml)
add_layer(cli PUBLIC workflows reports PRIVATE CLI11::CLI11)
target_compile_definitions(workflows PUBLIC BOOTFARM_VERSION="${PROJECT_VERSION}")

add_executable(bootfarm cli/main.cpp)
target_link_libraries(bootfarm PRIVATE cli)

# It starts for each run of a command, so it is a small program of its own, with nothing to load.
add_executable(bootfarm-keeper host/process/keeper.c)
target_compile_definitions(bootfarm-keeper PRIVATE _GNU_SOURCE)
target_link_options(bootfarm-keeper PRIVATE -static)
set_target_properties(bootfarm-keeper PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/bootfarm)
add_dependencies(bootfarm bootfarm-keeper)

# Loaded into QEMU, and under its licence, so these two are never linked into the program.
add_library(bootfarm-clock MODULE qemu/clock.c qemu/idle.c qemu/virtio.c)
target_compile_definitions(bootfarm-clock PRIVATE _GNU_SOURCE)
set_target_properties(bootfarm-clock PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/bootfarm/qemu)
add_dependencies(bootfarm bootfarm-clock)

add_library(bootfarm-code MODULE qemu/code.c)
set_target_properties(bootfarm-code PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/bootfarm/qemu)
target_compile_definitions(bootfarm-code PRIVATE _GNU_SOURCE)
add_dependencies(bootfarm bootfarm-code)

# Linked with Valgrind, and under its licence, so it is a program of its own.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  pkg_check_modules(valgrind REQUIRED valgrind)
  add_executable(bootfarm-tracer tracer/main.c tracer/records.c tracer/repeatable.c tracer/states.c)
  set_target_properties(bootfarm-tracer PROPERTIES UNITY_BUILD OFF)
  target_include_directories(bootfarm-tracer SYSTEM PRIVATE ${valgrind_INCLUDE_DIRS})
  target_compile_definitions(bootfarm-tracer PRIVATE VGA_amd64 VGO_linux VGP_amd64_linux)
  target_compile_options(bootfarm-tracer PRIVATE -O2 -fno-stack-protector -fno-builtin -fno-pie
                         -fno-strict-aliasing -Wno-pedantic -Wno-conversion)
  target_link_options(bootfarm-tracer PRIVATE -static -no-pie -nodefaultlibs -nostartfiles -s
                      -u _start -Wl,-Ttext-segment=0x58000000)
  target_link_libraries(bootfarm-tracer PRIVATE ${valgrind_LDFLAGS} gcc-sup-amd64-linux)
  set_target_properties(bootfarm-tracer PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/bootfarm)
  add_dependencies(bootfarm bootfarm-tracer)
endif()

# The program finds its data in share/bootfarm, beside or above itself.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/bootfarm)
foreach(data config guests)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${data} ${PROJECT_BINARY_DIR}/share/bootfarm/${data} SYMBOLIC)
endforeach()

include(packaging/install.cmake)

if(BOOTFARM_TESTS)
  find_package(rapidcheck REQUIRED)
  file(GLOB targets CONFIGURE_DEPENDS tests/fuzz/*.cpp)
  list(FILTER targets EXCLUDE REGEX "/main\\.cpp$")
  add_library(fuzz-targets STATIC ${targets})
  target_link_libraries(fuzz-targets PUBLIC host reports PRIVATE ZLIB::ZLIB ${ZSTD})
  target_compile_definitions(fuzz-targets PRIVATE BOOTFARM_SOURCE="${PROJECT_SOURCE_DIR}")
  add_executable(fuzzer EXCLUDE_FROM_ALL tests/fuzz/main.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz-targets -fsanitize=fuzzer)

  file(GLOB suites CONFIGURE_DEPENDS tests/unit/*.cpp)
  add_executable(unit-tests ${suites})
  set_source_files_properties(tests/unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(unit-tests PRIVATE actors fuzz-targets rapidcheck ${CAF_CORE})
  # Optimising the tests themselves takes longer than running them.
  target_compile_options(unit-tests PRIVATE -O0)
  file(GLOB simulation CONFIGURE_DEPENDS tests/simulator/*.cpp)
  add_executable(simulator ${simulation})
  target_link_libraries(simulator PRIVATE workflows ${CAF_CORE})
  add_executable(monitor-steps tests/benchmarks/monitor_steps.cpp)
  target_link_libraries(monitor-steps PRIVATE parsers)
endif()
