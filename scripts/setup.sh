# shellcheck shell=bash
# What the scripts share: installing Debian's packages, and building. They source it from the
# repository's root.

# Installs those of the given packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here; assuming that the equivalents of these are installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

# Takes a folder under build, and packages of conda-forge.
from_conda() {
  [[ -d build/$1/conda-meta ]] ||
    micromamba create --yes --quiet --prefix "$PWD/build/$1" --channel conda-forge "${@:2}"
}

# Takes a name and a command, and tells how long that took, also in the file $STAGE_TIMES.
stage() {
  local start=$SECONDS
  echo "== $1"
  "${@:2}"
  printf '%5d s  %s\n' $((SECONDS - start)) "$1" | tee -a "${STAGE_TIMES:-/dev/null}"
}

build=build

# Takes options for CMake.
configure() {
  install_packages g++ cmake ninja-build pkg-config libopenmpi-dev openmpi-bin \
    libtomlplusplus-dev nlohmann-json3-dev libcli11-dev libfmt-dev libeigen3-dev libhypre-dev \
    libhdf5-openmpi-dev libcairo2-dev fonts-dejavu-core libxxhash-dev libboost-context-dev \
    librandom123-dev libptscotch-dev libfabric-dev libicu-dev libexodusii-dev libcgns-dev
  cmake -S . -B "$build" -G Ninja --log-level=WARNING "$@"
}

configure_with_tests() {
  install_packages libgtest-dev libgmock-dev librapidcheck-dev python3-pytest python3-pytest-xdist \
    python3-numpy python3-scipy python3-h5py python3-healpy python3-jsonschema \
    python3-matplotlib python3-pil python3-meshio dpkg-dev file git locales ccache
  # With it, a build for another MPI compiles only the layers that see MPI.
  export CCACHE_DIR=$PWD/build/ccache CCACHE_BASEDIR=$PWD CCACHE_DEPEND=1
  # g++ is a tenth faster if it seldom collects its garbage.
  configure -DWEFT_TEST_CACHE="$PWD/build/kernel-cache" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DCMAKE_CXX_FLAGS=--param=ggc-min-heapsize=1048576 \
    -DWEFT_TESTS=ON -DWEFT_WARNINGS_AS_ERRORS=ON "$@"
}

# From here on, the functions below build and run with MPICH. Debian's hypre, PT-Scotch and
# Exodus II are for Open MPI, so they are left out.
configure_mpich() {
  install_packages mpich libmpich-dev libhdf5-mpich-dev
  build="build-mpich" # As deep as `build`, or ccache would see other paths.
  mkdir -p "$build/bin"
  ln -sf "$(command -v mpiexec.mpich)" "$build/bin/mpirun"
  ln -sf "$(command -v hydra_pmi_proxy)" "$build/bin" # It looks for this beside itself.
  PATH=$PWD/$build/bin:$PATH
  configure_with_tests -DMPI_EXECUTABLE_SUFFIX=.mpich -DWEFT_HYPRE=OFF -DWEFT_SCOTCH=OFF \
    -DWEFT_EXODUS=OFF -DHDF5_C_COMPILER_EXECUTABLE="$(command -v h5pcc.mpich)"
}

# From here on, the functions below and the programs that they run are under the address and
# undefined-behaviour sanitizers. Takes options for CMake.
configure_sanitized() {
  install_packages clang-19 libclang-rt-19-dev llvm-19
  build=build/sanitized
  CC=clang-19 CXX=clang++-19 configure_with_tests -DWEFT_SANITIZE=ON -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_FLAGS= -DWEFT_WARNINGS_AS_ERRORS=OFF "$@"
  export WEFT_CXX=$PWD/scripts/sanitizing-c++
  # MPI and HDF5 never free much of what they allocate.
  export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1
  ulimit -S -s 65536 # Instrumented frames are several times larger.
}

# From here on, the opencl device is PoCL, and its tests fail without it. Debian's PoCL has no SPIR-V.
use_pocl() {
  install_packages clang-19 ocl-icd-libopencl1
  from_conda pocl pocl-cpu=7.1 llvm-spirv-19
  export OCL_ICD_VENDORS=$PWD/build/pocl/etc/OpenCL/vendors POCL_CACHE_DIR=$PWD/build/pocl-cache
  export WEFT_CLANG=clang-19 WEFT_LLVM_SPIRV=$PWD/build/pocl/bin/llvm-spirv-19
  export WEFT_REQUIRE_GPU_TOOLKITS=opencl
  export POCL_WORK_GROUP_SPECIALIZATION=0 # It would compile each kernel again for each size of group.
  export POCL_CPU_MAX_CU_COUNT=4          # So that groups race, however few the cores.
}

# Takes a command. Huge pages spare a compiler most of its page faults.
with_huge_pages() {
  GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864 "$@"
}

# Takes options for `cmake --build`.
build() {
  with_huge_pages cmake --build "$build" --parallel "$(nproc)" "$@"
}

# Takes options for CTest.
test_layers() {
  ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$(nproc)" "$@"
}

# Takes a filter for GoogleTest, and layers, whose tests run side by side.
test_filtered() {
  printf "$build/tests/test_%s\n" "${@:2}" |
    WEFT_CACHE=$PWD/build/kernel-cache xargs --max-procs "$(nproc)" -I{} env {} --gtest_brief=1 --gtest_filter="$1"
}

# Runs pytest on the program, with the kernels that the unit tests have compiled. Debian's pytest
# belongs to Debian's Python, which need not be the first on the PATH.
test_program() {
  WEFT=$PWD/$build/weft WEFT_CACHE=$PWD/build/kernel-cache \
    /usr/bin/python3 -m pytest --numprocesses "$(nproc)" --durations=10 "$@"
}
