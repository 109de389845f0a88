# 64-bit Windows, with Debian's gcc-mingw-w64-x86-64-win32.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc)

# The headers of OpenCL and stb suit any system, but the rest of /usr/include must stay unseen.
set(OPENCL_INCLUDE_DIR ${CMAKE_BINARY_DIR}/headers CACHE PATH "")
set(STB_INCLUDE_DIR /usr/include/stb CACHE PATH "")
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/headers)
file(CREATE_LINK /usr/include/CL ${CMAKE_BINARY_DIR}/headers/CL SYMBOLIC)
