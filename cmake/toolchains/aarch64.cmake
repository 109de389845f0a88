# 64-bit ARM Linux. Needs gcc-aarch64-linux-gnu.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc CACHE FILEPATH "")
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
