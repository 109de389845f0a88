// Advice for made-up machines, whose files lie in the scratch folder.
#include "device/rig.h"

#include "cl/advice.h"

RIG_SUITE(advice);

static void add_pci(const char *class_code, const char *vendor, const char *device) {
    static int slot;
    const char *folder = ct_format(&rig_arena, "sys/bus/pci/devices/0000:00:%02x.0", slot++);
    rig_write(ct_format(&rig_arena, "%s/class", folder), class_code);
    rig_write(ct_format(&rig_arena, "%s/vendor", folder), vendor);
    rig_write(ct_format(&rig_arena, "%s/device", folder), device);
}

static void add_intel_gpu(void) {
    add_pci("0x030000\n", "0x8086\n", "0x5916\n");
}

static void add_laptop_nvidia_gpu(void) {
    add_pci("0x030200\n", "0x10de\n", "0x1347\n");
}

static cleat_system_info advise_on(ct_hardware hardware, cleat_opencl_state state,
                                   const cleat_device_info *device) {
    cleat_system_info system = {.state = state, .device_count = device != NULL};
    ASSERT_OK(ct_advise_on(&hardware, &rig_arena, &system, &device, 0));
    return system;
}

static cleat_system_info advise(cleat_opencl_state state, const cleat_device_info *device) {
    return advise_on(ct_find_hardware(rig_path("")), state, device);
}

Test(advice, names_the_package_for_the_gpu) {
    rig_write("etc/os-release", "ID=debian\n");
    add_intel_gpu();
    cleat_system_info system = advise(CLEAT_OPENCL_NO_DRIVER, NULL);
    cr_assert_str_eq(system.hardware, "an Intel GPU");
    cr_assert_str_eq(system.advice, "This machine has an Intel GPU: install intel-opencl-icd");
    ASSERT_HAS(advise(CLEAT_OPENCL_NO_LOADER, NULL).advice,
               "install ocl-icd-libopencl1, then intel-opencl-icd");
}

Test(advice, follows_the_distribution_or_its_closest_relative) {
    static const char *const cases[][2] = {
        {"NAME=\"Debian\"\nVERSION_ID=\"12\"\nID=debian\n", "nvidia-opencl-icd"},
        {"ID_LIKE=debian\nID=ubuntu\n", "ubuntu-drivers"},
        {"ID=linuxmint\nID_LIKE=\"ubuntu debian\"\n", "ubuntu-drivers"},
        {"ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"", "akmod-nvidia"},
        {"ID='manjaro'\nID_LIKE=arch\n", "opencl-nvidia"},
        {"ID=archaic\nNAME=debian\n", "NVIDIA's own driver"},
        {"", "NVIDIA's own driver"},
    };
    add_laptop_nvidia_gpu();
    for (int i = 0; i < CT_COUNT(cases); i++) {
        rig_write("usr/lib/os-release", cases[i][0]);
        ASSERT_HAS(advise(CLEAT_OPENCL_NO_DRIVER, NULL).advice, cases[i][1]);
    }
    rig_write("etc/os-release", "ID=arch\n");
    ASSERT_HAS(advise(CLEAT_OPENCL_NO_DRIVER, NULL).advice, "opencl-nvidia");
}

Test(advice, offers_the_cpu_where_no_adapter_can_compute) {
    rig_write("etc/os-release", "ID=debian\n");
    add_pci("0x030000\n", "0x1234\n", "0x1111\n"); // QEMU
    add_pci("0x030000\n", "0x1a03\n", "0x2000\n"); // ASPEED
    add_pci("0x030000\n", "0x1002\n", "0x515e\n"); // ATI ES1000
    add_pci("0x060000\n", "0x8086\n", "0x1237\n"); // Intel's host bridge
    add_pci("0x040300\n", "0x10de\n", "0x0fb9\n"); // NVIDIA's sound device
    cleat_system_info system = advise(CLEAT_OPENCL_NO_DRIVER, NULL);
    cr_assert_str_empty(system.hardware);
    ASSERT_HAS(system.advice, "install pocl-opencl-icd");
    cleat_device_info cpu = {.name = "pthread", .vendor = "", .type = CLEAT_DEVICE_CPU};
    cr_assert_null(advise(CLEAT_OPENCL_READY, &cpu).advice);
}

Test(advice, finds_the_gpus_of_boards_in_the_device_tree) {
    static const char *const cases[][2] = {
        {"of:NgpuT(null)Crockchip,rk3399-maliCarm,mali-t860\n", "a Mali GPU"},
        {"of:NgpuT(null)Crockchip,rk3588-maliCarm,mali-valhall-csf\n", "a Mali GPU"},
        {"of:NgpuT(null)Cqcom,adreno-630.2Cqcom,adreno\n", "an Adreno GPU"},
        {"of:NgpuT(null)Cvivante,gc\n", "a Vivante GPU"},
        {"of:NgpuT(null)Cbrcm,2711-v3d\n", "a VideoCore GPU"},
        {"of:NgpuT(null)Callwinner,sun8i-h3-maliCarm,mali-400\n", ""},
    };
    for (int i = 0; i < CT_COUNT(cases); i++) {
        rig_write("sys/bus/platform/devices/ff9a0000.gpu/modalias", cases[i][0]);
        cr_assert_str_eq(advise(CLEAT_OPENCL_NO_DRIVER, NULL).hardware, cases[i][1]);
    }
}

Test(advice, finds_a_mali_by_its_device_node) {
    rig_write("dev/mali0", "");
    ASSERT_HAS(advise(CLEAT_OPENCL_NO_DRIVER, NULL).advice, "a Mali GPU: install the board");
}

Test(advice, gives_likely_causes_once_a_driver_is_there) {
    add_pci("0x030000\n", "0x1002\n", "0x67df\n");
    const char *advice = advise(CLEAT_OPENCL_NO_DEVICE, NULL).advice;
    ASSERT_HAS(advice, "render and video groups");
    ASSERT_HAS(advice, "amdgpu");
    ASSERT_HAS(advice, "RUSTICL_ENABLE=radeonsi");

    cr_assert_null(strstr(advise(CLEAT_OPENCL_NO_DRIVER, NULL).advice, "groups"));
    rig_write("etc/OpenCL/vendors/mesa.icd", "libMesaOpenCL.so.1\n");
    ASSERT_HAS(advise(CLEAT_OPENCL_NO_DRIVER, NULL).advice, "groups");
}

Test(advice, points_out_a_gpu_that_no_driver_serves) {
    cleat_device_info device = {.name = "Intel(R) Core(TM) i5", .vendor = "GenuineIntel"};
    add_intel_gpu();
    device.type = CLEAT_DEVICE_CPU;
    ASSERT_HAS(advise(CLEAT_OPENCL_READY, &device).advice, "an Intel GPU that no driver serves");
    device = (cleat_device_info){.name = "Intel(R) HD Graphics 620", .vendor = ""};
    cr_assert_null(advise(CLEAT_OPENCL_READY, &device).advice);

    add_laptop_nvidia_gpu();
    cleat_system_info system = advise(CLEAT_OPENCL_READY, &device);
    cr_assert_str_eq(system.hardware, "an NVIDIA GPU and an Intel GPU");
    ASSERT_HAS(system.advice, "an NVIDIA GPU that no driver serves");
}

Test(advice, names_the_last_driver_of_a_dropped_nvidia_gpu) {
    add_pci("0x030000\n", "0x10de\n", "0x1213\n"); // A GeForce GTX 670M.
    ct_hardware hardware = ct_find_hardware(rig_path(""));
    hardware.os = CT_OS_WINDOWS;
    ASSERT_HAS(
        advise_on(hardware, CLEAT_OPENCL_NO_LOADER, NULL).advice,
        "install NVIDIA's driver of branch 390 (version 391.35 for a GeForce), the last for Fermi");

    // A GTX 670MX, a GTX 480, a GTX 280, a 9300 GE and a GTX 1060.
    static const struct {
        unsigned long device;
        const char *last;
    } cases[] = {
        {0x11a1, "470"}, {0x06c0, "390"}, {0x05e1, "340"}, {0x06e0, "340"}, {0x1c03, NULL}};
    cleat_device_info served = {.name = "GeForce", .vendor = ""};
    for (int i = 0; i < CT_COUNT(cases); i++) {
        hardware.nvidia_device = cases[i].device;
        cleat_system_info system = advise_on(hardware, CLEAT_OPENCL_READY, &served);
        cr_assert_null(system.advice);
        if (cases[i].last)
            ASSERT_HAS(system.last_driver, cases[i].last);
        else
            cr_assert_null(system.last_driver);
    }
}

Test(advice, is_whole_for_every_gpu_system_and_state) {
    for (int os = 0; os < CT_OS_COUNT; os++)
        for (int kind = 0; kind <= CT_GPU_KIND_COUNT; kind++) // The last round has no GPU.
            for (int state = CLEAT_OPENCL_NO_LOADER; state <= CLEAT_OPENCL_NO_DEVICE; state++) {
                ct_hardware hardware = {.os = (ct_os)os};
                if (kind < CT_GPU_KIND_COUNT)
                    hardware.has_gpu[kind] = true;
                const char *advice = advise_on(hardware, (cleat_opencl_state)state, NULL).advice;
                ASSERT_HAS(advice, "install ");
                cr_assert_null(strstr(advice, "null"), "%s", advice);
                cr_assert_null(strchr(". ", advice[strlen(advice) - 1]), "%s", advice);
                cr_assert(os != CT_OS_WINDOWS || !strstr(advice, "loader"), "%s", advice);
            }
}
