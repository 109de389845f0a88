# 32-bit ARM with floats in integer registers, as on Tizen. Needs gcc-arm-linux-gnueabi.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR armv7l)
set(CMAKE_C_COMPILER arm-linux-gnueabi-gcc CACHE FILEPATH "")
set(CMAKE_C_FLAGS_INIT "-march=armv7-a -mthumb -mfpu=neon -mfloat-abi=softfp")
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE armel)
