#include "tests/programs/drivers.h"

#include "tests/harness/harness.h"

static void use_installed(const char *name, const char *library)
{
    const char *folder = g_getenv("CLTAPE_DRIVERS_DIR");
    const char *path = text("%s/%s/%s", folder ? folder : "", name, library);
    if (!folder || !file_exists(path))
        cr_skip_test("%s is not in $CLTAPE_DRIVERS_DIR; `./dev test` installs it", name);
    g_setenv("OCL_ICD_VENDORS", text("%s/%s/etc/OpenCL/vendors", folder, name), true);
    g_setenv("FAULTY_DRIVER", path, true);
}

void use_pocl(void)
{
    g_setenv("OCL_ICD_VENDORS", "pocl.icd", true);
}

void use_extras(void)
{
    g_setenv("OCL_ICD_VENDORS", g_getenv("FAULTY"), true);
    g_setenv("FAULTY_EXTRAS", "1", true);
}

void use_pocl_7_1(void)
{
    use_installed("pocl-7.1", "lib/libpocl.so.2");
}

/* The sanitized build loads the system's C++ library first, and that one is too old for Intel's
 * runtime. */
static void prefer_intels_cxx_library(void)
{
    const char *folder = fixture_private_path("libraries");
    run_ok("mkdir -p '%s' && ln -sf \"$CLTAPE_DRIVERS_DIR\"/intel/lib/libstdc++.so.6 '%s'", folder,
           folder);
    g_setenv("LD_LIBRARY_PATH", folder, true);
}

void use_intel(void)
{
    use_installed("intel", "lib/intel-ocl-cpu/libintelocl.so");
    if (UNDER_ASAN)
        prefer_intels_cxx_library();
}
