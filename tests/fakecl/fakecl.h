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
//     With [] clGetPlatformIDs returns -1001. A platform without devices answers clGetDeviceIDs
//     with -1, or with its "error", and writes no count. Programs get the 8-bit dot products of
//     the extensions that a device claims.
//     A device with "strict": true has its programs compiled by clang first, for its own language
//     and extensions, and its new buffers are full of NaN.
// FAKECL_PROFILE            Instead, a real machine: fermi, mali-t628 or vc4cl. Its devices are
//                           strict, and a limit that is not known is the specification's least.
//                           They claim cl_intel_subgroups only if the real device has it.
// FAKECL_PROFILE_FILE       Instead of those three, a JSON list of platforms, each with an "id".
// FAKECL_CACHE_DIR          Where the real compiler's binaries are kept, for all imitated devices
//                           to share. The binaries that the imitation hands out are only sources.
//
// RULES. Breaking one gives a real driver's error, and is counted under the rule's name:
//     "API version", "work-group size", "work-item size", "global size", "allocation size",
//     "total memory", "alignment", and "real driver" for a launch that it calls invalid. A strict
//     device adds "language", "extension", "64-bit integers", "argument bytes", "local memory",
//     "constant memory" and "constant arguments".
// FAKECL_RULE_LOG           A file that gets a line for each broken rule.
// FAKECL_KERNEL_GROUP_SIZE  Every kernel's work-group limit.
//
// FAULTS OF PROGRAMS. The value is a part of the source or of the options, or "*" for all.
// FAKECL_BUILD_FAILS        The build fails, with FAKECL_BUILD_LOG as its log.
// FAKECL_ZERO_HALVES        It builds even without a real cl_khr_fp16, but all its halves are 0.
//
// FAULTS OF KERNELS. The value is a part of the kernel's name or of its options, or "*" for all.
// FAKECL_WRONG_KERNELS      Launches succeed and compute nothing.
// FAKECL_SHORT_KERNELS      They compute only the first half of their work-groups.
// FAKECL_REFUSED_KERNELS    clEnqueueNDRangeKernel returns -5.
// FAKECL_DYING_KERNELS      Launches do nothing, and only their events tell, with -5.
// FAKECL_SLOW_KERNELS       Each launch takes 20 ms longer.
//
// OTHER FAULTS.
// FAKECL_FAIL               Calls that fail without effect, as "clFinish=-5,clCreateBuffer=-4@3".
//                           With @N only the process's Nth call of that function fails, and with
//                           @N+ all from then on. "*" is any function. A release still lets go.
// FAKECL_WRONG_RESULTS      If set, no launch computes anything.
// FAKECL_EVENT_STATUS       All launches do nothing, and this is their events' status.
// FAKECL_FAST_GROUP         A launch whose work-groups have another size takes 20 ms longer.
// FAKECL_WATCHDOG           A launch of more work-items than this dies: its event and the queue's
//                           next clFinish give -5.
// FAKECL_RESET_IS_FATAL     If set, so does every later clFinish of that queue.
// FAKECL_FREE_MEMORY        The bytes that other programs have left. Beyond them comes -4.
// FAKECL_LAZY_MEMORY        If set, a buffer gets its memory, or -4, at its first copy or launch.
// FAKECL_DIRTY_MEMORY       If set, new buffers are full of NaN.
// FAKECL_QUEUE_LIMIT        clFlush gives -6 while more launches than this are not waited for.
// FAKECL_PROFILING_HANGS    If set, clFinish on a profiling queue breaks the rule "profiling".
//
// FAKECL_RECORD             If set, nothing is compiled or run. Each kernel, argument and launch is
//                           a line of JSON on stderr. Memory is given as its size, a value as
//                           bytes. Clean buffers start as zeros.
//
// It also imitates CLBlast's GEMM, for a CLEAT_CLBLAST_LIBRARY that names it too. FAKECL_FAIL and
// the counts cover those routines.
#ifndef FAKECL_H
#define FAKECL_H

#define FAKECL_BUILD_LOG "fakecl: error: this compiler was told to fail"

// clGetExtensionFunctionAddress("fakecl_count") gives this function. It knows these names:
//   "clFinish" and so on  the calls of that function so far, and "*" those of all
//   "broken rules"        of all kinds, and a rule's name those of its own
//   "references"          those held to contexts, queues, buffers, programs, kernels and events
//   "mappings"            those of buffers that have not been unmapped
//   "memory"              the bytes that buffers take now, and "most memory" the most so far
//   "deepest queue"       the most launches ever in one queue that the host had not waited for
//   "largest launch"      the most work-items in one
//   "resets"              the launches that the watchdog ended
//   "real builds"         the sources given to the real compiler
//   "largest product"     the most multiply-adds in one call of CLBlast
typedef long fakecl_count_function(const char *name);

// "fakecl_machine" gives this one, which returns the platforms as JSON. The caller frees that.
typedef char *fakecl_machine_function(void);

#endif
