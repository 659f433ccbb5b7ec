# The fuzzers, as one program. It may include anything. Only cmake/Sanitizers.cmake adds this folder.
set(samples ${CMAKE_CURRENT_SOURCE_DIR}/samples)
set(built ${CMAKE_CURRENT_BINARY_DIR}/samples)
file(MAKE_DIRECTORY ${built} ${CMAKE_CURRENT_BINARY_DIR}/scratch)

# sample(NAME SOURCE WORD...): the words are a command that compiles SOURCE, less its "-o NAME".
function(sample name source)
  add_custom_command(OUTPUT ${built}/${name} DEPENDS ${source} COMMAND ${ARGN} ${source} -o ${built}/${name})
  set(all_samples ${all_samples} ${built}/${name} PARENT_SCOPE)
endfunction()

sample(program ${samples}/program.cpp g++ -g -O0 -no-pie -w)
sample(gcc-optimised ${samples}/program.cpp g++ -g -O2 -no-pie -w)
sample(clang-optimised ${samples}/program.cpp ${CMAKE_CXX_COMPILER} -gdwarf-4 -O2 -no-pie -w)
sample(liblanedb-vgpu.so ${samples}/driver.cpp g++ -std=c++20 -shared -fPIC -I${PROJECT_SOURCE_DIR})
foreach(level 0 2)
  sample(kernels-${level}.bc ${samples}/kernels.cl clang-15 -c -emit-llvm -target spir64 -cl-std=CL2.0 -g -O${level}
    -fno-vectorize -fno-slp-vectorize)
  sample(kernels-${level}.spv ${built}/kernels-${level}.bc llvm-spirv-15 --spirv-allow-extra-diexpressions)
endforeach()
sample(plain.bc ${samples}/kernels.cl clang-15 -c -emit-llvm -target spir64 -cl-std=CL2.0 -O1)
sample(plain.spv ${built}/plain.bc llvm-spirv-15)
add_custom_target(fuzz_samples DEPENDS ${all_samples})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(lanedb-fuzz ${sources})
add_dependencies(lanedb-fuzz fuzz_samples)
target_compile_definitions(lanedb-fuzz PRIVATE FUZZ_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}"
  FUZZ_BUILD="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(lanedb-fuzz PRIVATE lanedb_cli lanedb_mi lanedb_dap lanedb_vgpu lanedb_engine
  lanedb_runtime_cxx lanedb_runtime_numba)
target_link_options(lanedb-fuzz PRIVATE -fsanitize=fuzzer)
