// libfakecl.so: an OpenCL 1.1 library that poses as any machine and fails on demand. Point
// CLEAT_OPENCL_LIBRARY at it. The work is done by a device behind the real libOpenCL.so.1: the
// first CPU, or else the first of any type. Each variable is read whenever it matters, so a test
// may change it between calls.
//
// FAKECL_MACHINE            The platforms, as JSON. Default: [{"devices": [{}]}], the real device.
//     [{"platform": {"CL_PLATFORM_NAME": "ARM Platform"},
//       "devices": [{"CL_DEVICE_NAME": "Mali-T628", "CL_DEVICE_TYPE": "CL_DEVICE_TYPE_GPU",
//                    "CL_DEVICE_MAX_WORK_ITEM_SIZES": [256, 1, 1], "CL_DEVICE_VENDOR_ID": null}]}]
//     A property left out has the real device's value, and the query for a null one fails.
//     Work-group limits are enforced. With [] clGetPlatformIDs returns -1001. A platform without
//     devices answers clGetDeviceIDs with -1, or with its "error", and writes no count.
//     Programs get the 8-bit dot products of the extensions that a device claims.
// FAKECL_FAIL               Calls that fail without effect, as "clFinish=-5,clCreateBuffer=-4@3".
//                           With @N only the process's Nth call of that function fails.
// FAKECL_BUILD_FAILS        A build fails, with FAKECL_BUILD_LOG as its log, if its source or its
//                           options contain this text. "*" matches every build.
// FAKECL_KERNEL_GROUP_SIZE  Every kernel's work-group limit, reported and enforced.
// FAKECL_WRONG_RESULTS      If set, launches succeed and compute nothing.
// FAKECL_WRONG_KERNELS      The same, for kernels whose build options contain this text.
// FAKECL_SLOW_KERNELS       Each launch of such a kernel takes 20 ms longer.
// FAKECL_FAST_GROUP         So does each launch whose work-groups have any other size than this.
// FAKECL_EVENT_STATUS       Launches do nothing, and only their events tell: this is their status.
// FAKECL_RECORD             If set, nothing is compiled or run. Each kernel, argument and launch is
//                           a line of JSON on stderr. Memory is given as its size, a value as
//                           bytes.
//
// It also imitates CLBlast's GEMM, for a CLEAT_CLBLAST_LIBRARY that names it too. FAKECL_FAIL and
// the counts cover those routines.
#ifndef FAKECL_H
#define FAKECL_H

#define FAKECL_BUILD_LOG "fakecl: error: this compiler was told to fail"

// clGetExtensionFunctionAddress("fakecl_count") gives this function. It knows these names:
//   "clFinish" and so on  the calls of that function so far
//   "references"          those held to contexts, queues, buffers, programs, kernels and events
//   "mappings"            those of buffers that have not been unmapped
//   "refused launches"    those that broke a work-group limit
//   "deepest queue"       the most launches ever in one queue that the host had not waited for
//   "largest product"     the most multiply-adds in one call of CLBlast
typedef long fakecl_count_function(const char *name);

#endif
