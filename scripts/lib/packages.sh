# Debian packages by purpose, and the function that installs the missing ones. Sourced by the scripts.

build_packages=(g++ cmake ninja-build ccache pkg-config libdw-dev libelf-dev libedit-dev libfmt-dev
  libzydis-dev nlohmann-json3-dev libsleef-dev spirv-headers opencl-c-headers libdeflate-dev libzstd-dev zlib1g-dev
  python3-dev)
# What it takes to build and run an OpenCL C program.
opencl_packages=(clang-15 llvm-spirv-15 ocl-icd-opencl-dev pocl-opencl-icd)
test_packages=(libgtest-dev librapidcheck-dev gdb dwz libc6-dbg libdebuginfod1 spirv-tools piglit python3-pytest
  python3-pytest-xdist python3-pexpect python3-pip python3-numpy python3-pil python3-dbg emacs-nox)
package_packages=(binutils patchelf dpkg-dev)
# To test the packages, and debugging under MPI.
test_packages+=("${package_packages[@]}" lintian man-db zsh fish git openmpi-bin libopenmpi-dev)
lint_packages=(clang-format-14 clang-tidy-14 python3-venv git)

install_missing() {
  local missing=() package
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing Debian packages: ${missing[*]}"
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
