# shellcheck shell=bash source-path=SCRIPTDIR
# The Containerfile's environment, with a synthetic driver where GKE mounts the real one. No image
# is built.
source "$(dirname "$0")/support.sh"

# Each library only notes in the file `loaded` that it was loaded. The mount is this suite's own.
mount_synthetic_driver() {
  local library
  mount -t tmpfs synthetic /usr/local
  mkdir -p /usr/local/nvidia/{bin,lib64}
  for library in libcuda.so.1 libnvidia-ml.so.1; do
    cc -shared -fPIC -x c -o "/usr/local/nvidia/lib64/$library" - <<TEXT
#include <stdio.h>
__attribute__((constructor)) static void note_loading(void) {
  FILE* notes = fopen("loaded", "a");
  if (notes) { fputs("$library\n", notes); fclose(notes); }
}
TEXT
  done
  printf '#!/bin/sh\necho synthetic nvidia-smi\n' >/usr/local/nvidia/bin/nvidia-smi
  chmod +x /usr/local/nvidia/bin/nvidia-smi
}

# in_image COMMAND...: runs it with only the variables of the Containerfile's last stage.
in_image() {
  local -a variables
  mapfile -t variables < <(tac "$ROOT/Containerfile" |
    sed -n -e '/^FROM /q' -e 's|[$]PATH|/usr/local/bin:/usr/bin:/bin|' -e 's/^ENV //p')
  env -i "${variables[@]}" "$@"
}

the_image_loads_the_driver_of_gke() {
  exits 4 in_image "$GPUTIME" run
  contains loaded libcuda.so.1
  contains loaded libnvidia-ml.so.1
}

without_the_variables_that_driver_is_not_loaded() {
  exits 4 env -i CUDA_VISIBLE_DEVICES=-1 "$GPUTIME" run
  [[ ! -e loaded ]]
}

the_image_finds_nvidia_smi() {
  prints "synthetic nvidia-smi" in_image sh -c nvidia-smi
}

mount_synthetic_driver
run_tests \
  the_image_loads_the_driver_of_gke \
  without_the_variables_that_driver_is_not_loaded \
  the_image_finds_nvidia_smi
