# LANEDB_SANITIZE builds the unit tests and the fuzzers under ASan and UBSan. See scripts/sanitize.
# Every change pays for this build, so it is tuned to compile fast, not to run fast.
option(LANEDB_SANITIZE "Build the unit tests and the fuzzers under the sanitizers (needs Clang)" OFF)
if(NOT LANEDB_SANITIZE)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR NOT LANEDB_TESTS)
  message(FATAL_ERROR "LANEDB_SANITIZE needs Clang and LANEDB_TESTS. scripts/sanitize sets them.")
endif()

set(sanitize_folder ${CMAKE_CURRENT_LIST_DIR}/sanitize)
set(sanitize_flags -O0 -gline-tables-only -fPIC -fvisibility=hidden -ffp-contract=off -D_GLIBCXX_ASSERTIONS
  -fsanitize=address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all
  -fsanitize-address-outline-instrumentation -fsanitize-ignorelist=${sanitize_folder}/uninstrumented.txt
  -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp
  -fsanitize-coverage-ignorelist=${sanitize_folder}/uninstrumented.txt)

# Precompiles sanitize/NAME.h, and compiles its inline functions and templates once, into the library precompiled_NAME.
function(lanedb_precompile name)
  set(output ${PROJECT_BINARY_DIR}/precompiled_${name})
  set(compile ${CMAKE_CXX_COMPILER} -std=c++20 ${sanitize_flags})
  add_custom_command(OUTPUT ${output}.pch DEPFILE ${output}.d
    COMMAND ${compile} -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR} -MD -MF ${output}.d
      -fpch-instantiate-templates -fpch-codegen -x c++-header ${sanitize_folder}/${name}.h -o ${output}.pch)
  add_custom_command(OUTPUT ${output}.o DEPENDS ${output}.pch
    COMMAND ${compile} -Qunused-arguments -ffunction-sections -fdata-sections -c ${output}.pch -o ${output}.o)
  add_library(precompiled_${name} STATIC ${output}.o)
  set_target_properties(precompiled_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(precompiled_${name} INTERFACE fmt::fmt)
endfunction()

function(lanedb_sanitize target)
  get_target_property(folder ${target} SOURCE_DIR)
  file(RELATIVE_PATH place ${PROJECT_SOURCE_DIR} ${folder})
  if(place MATCHES "^src/(debugger|python|main|frontends/(mi|dap|editor|cli($|/[^i]|/inspect)))")
    set(header debugger)
  elseif(place MATCHES "^src/(values|expr|runtimes|control$)")
    set(header values)
  else()
    set(header standard)
  endif()
  target_compile_options(${target} PRIVATE ${sanitize_flags} -fmath-errno
    "SHELL:-include-pch ${PROJECT_BINARY_DIR}/precompiled_${header}.pch")
  target_link_libraries(${target} PRIVATE precompiled_${header})
  # A precompiled header's code may use layers that this program does not link.
  target_link_options(${target} PRIVATE -fsanitize=address,undefined -fuse-ld=lld -Wl,--gc-sections)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
    set_property(SOURCE ${source} TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS -O0)
    set_property(SOURCE ${source} TARGET_DIRECTORY ${target} APPEND PROPERTY OBJECT_DEPENDS
      ${PROJECT_BINARY_DIR}/precompiled_${header}.pch)
  endforeach()
endfunction()

# The programs that tests debug keep their own flags.
function(lanedb_sanitize_all)
  lanedb_precompile(standard)
  lanedb_precompile(values)
  lanedb_precompile(debugger)
  add_subdirectory(${PROJECT_SOURCE_DIR}/fuzz)
  add_custom_target(sanitized)
  get_directory_property(folders SUBDIRECTORIES)
  foreach(folder ${folders})
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target ${targets})
      get_target_property(type ${target} TYPE)
      if(type STREQUAL STATIC_LIBRARY)
        lanedb_sanitize(${target})
      elseif(target MATCHES "_test$|^lanedb-fuzz$" AND NOT target STREQUAL conformance_test)
        lanedb_sanitize(${target})
        add_dependencies(sanitized ${target})
      endif()
    endforeach()
  endforeach()
endfunction()

lanedb_sanitize_all()
