#!/usr/bin/env bash
# Builds tests/ros/interfaces/control_msgs into the virtual environment given as the argument.
set -euo pipefail
venv=$(realpath "$1")
source=$(realpath "$(dirname "$0")/interfaces/control_msgs")
export PATH="$venv/bin:$PATH" AMENT_PREFIX_PATH="$venv"

# The wheels' CMake files name the folders of the machine that built them.
headers=$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')
grep -rlZ /opt/python "$venv/share" | xargs -0 -r sed -i \
  -e "s|/opt/python/cp[0-9cp-]*/include/python[0-9.]*|$headers|g" -e "s|/opt/python/cp[0-9cp-]*|$venv|g" || true

build="$venv/build"
{
  cmake -S "$source" -B "$build" -G Ninja -DBUILD_TESTING=OFF -DCMAKE_PREFIX_PATH="$venv" \
    -DCMAKE_INSTALL_PREFIX="$venv" -DPython3_EXECUTABLE="$venv/bin/python"
  cmake --build "$build" --target install
} > "$venv/build.log" 2>&1 || { tail -40 "$venv/build.log"; exit 1; }
