/* Tests of the Windows build, which `./dev windows` runs. $WINDOWS_BUILD is its folder, and
 * $WINDOWS_ZIP the folder of programs from its zip. */
#pragma once

#include "tests/harness/harness.h"

#define WINE_SUITE(name) TestSuite(name, .init = wine_enter, .fini = fixture_leave)

/* For command lines. The samples linked.exe and loading.exe are in the test's folder. */
#define CLTAPE_EXE "wine \"$WINDOWS_ZIP/cltape.exe\" "
#define RECORD CLTAPE_EXE "record -o " TRACE " -- "

/* It has Wine load any OpenCL.dll that it is asked for, as Windows does. */
void wine_enter(void);

/* Back to Wine's way, which is also that of a process with an empty environment. */
void use_plain_wine(void);

/* Puts a loader with layers beside the samples. */
void bring_own_loader(void);

/* It must match on PoCL with outputs checked, and not on a driver that spoils the kernel. */
void assert_replays(const char *trace);
