# What scripts/sanitize and scripts/fuzz share. Sourced by them.
source scripts/lib/packages.sh

build=$PWD/build/sanitize
# ASan 14 can fail to start where addresses are very random, and fixed ones also make a seeded run repeat.
same_addresses=()
if setarch -R true 2>/dev/null; then same_addresses=(setarch -R); fi
export UBSAN_OPTIONS=print_stacktrace=1 ASAN_SYMBOLIZER_PATH=/usr/bin/llvm-symbolizer-14

# Builds these CMake targets, and writes the seeds.
build_sanitized() {
  install_missing "${build_packages[@]}" "${opencl_packages[@]}" "${test_packages[@]}" \
    clang-14 libclang-rt-14-dev lld-14 llvm-14
  cmake -S . -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Sanitize -DLANEDB_SANITIZE=ON \
    -DLANEDB_TESTS=ON -DCMAKE_C_COMPILER=clang-14 -DCMAKE_CXX_COMPILER=clang++-14 >/dev/null
  cmake --build "$build" -j "$(nproc)" --target "$@"
  rm -rf "$build/seeds"
  run_fuzzer --seeds "$build/seeds"
}

run_fuzzer() {
  "${same_addresses[@]}" "$build/bin/lanedb-fuzz" "$@"
}

# fuzz_target TARGET CORPUS FLAG...: replays the seeds and CORPUS, and adds new inputs to CORPUS.
fuzz_target() {
  local target=$1 corpus=$2 log=$build/findings/$1.log
  shift 2
  mkdir -p "$corpus" "$build/findings"
  if ! run_fuzzer "$target" -artifact_prefix="$build/findings/$target-" "$@" "$corpus" "$build/seeds/$target" 2>"$log"; then
    grep -v '^#[0-9]' "$log" | cut -c1-300
    echo "$target failed. To repeat it: $build/bin/lanedb-fuzz $target FILE, with the file that is named above."
    return 1
  fi
  awk -v target="$target" '$2 == "DONE" { printf "%-18s %8d runs, %6d edges\n", target, substr($1, 2), $4 }' "$log"
}
