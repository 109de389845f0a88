# 32-bit ARM as on Debian's armhf, Ubuntu and Raspberry Pi OS. Needs gcc-arm-linux-gnueabihf.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR armv7l)
set(CMAKE_C_COMPILER arm-linux-gnueabihf-gcc CACHE FILEPATH "")
set(CMAKE_C_FLAGS_INIT "-march=armv7-a -mthumb -mfpu=vfpv3-d16 -mfloat-abi=hard")
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE armhf)
