# shellcheck shell=bash
# Installs what a build for aarch64 needs on x86-64 Debian.

# install_arm_toolkit FOLDER VERSION PIP: nvcc for this machine, over the headers and libraries for Arm.
# They are NVIDIA's wheels, because conda-forge gets a release later.
install_arm_toolkit() {
  local -a pip=("$3" install --quiet --no-deps --only-binary :all: --target)
  rm -rf "$1"
  "${pip[@]}" "$1/host" nvidia-{cuda-nvcc,nvvm}"==$2.*"
  "${pip[@]}" "$1/target" --platform=manylinux{2014,_2_{17..28}}_aarch64 \
    nvidia-{cuda-{crt,cupti,runtime},nvtx}"==$2.*" nvidia-cuda-cccl
  cp -rl "$1"/{host,target}/nvidia/cu*/* "$1"
  # A wheel cannot hold links, and CMake looks for this one.
  ln -sr "$1"/lib/libcudart.so.* "$1/lib/libcudart.so"
}

# install_arm_libraries FOLDER: only unpacked, so that the system gets no second architecture.
install_arm_libraries() (
  local package
  local -a apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root
    -o "Dir::State::Lists=$1/apt" -o "Dir::Cache=$1/apt" -o Dir::State::status=/dev/null)
  rm -rf "$1"
  mkdir -p "$1/apt/partial"
  cd "$1/apt" || return
  "${apt[@]}" update
  "${apt[@]}" download lib{boost1.74,cli11,fmt,gmock,gtest,yaml-cpp}-dev nlohmann-json3-dev \
    libc6 libfmt9 libgcc-s1 libstdc++6
  for package in *.deb; do
    dpkg-deb --extract "$package" "$1"
  done
  rm -r "$1/apt"
)
