/* Each test starts in an empty folder, with a cache folder of its own and PoCL as the only driver.
 * PATH leads to the installed cltape and to the samples. Command lines can also use:
 *
 *     $FAULTY    the faulty driver's .icd file
 *     $LOADER    the system's libOpenCL
 *     $PREFIX    where cltape is installed; it has a space in it
 *     $SOURCES   the tests/ folder
 *     $FOREIGN   goes before a recorded program that this build did not make, such as ffmpeg, and
 *                brings the sanitizers' run-time library if the recorder needs it
 *
 * With CLTAPE_TEST_KEEP set, the folders stay behind in the temporary directory. */
#pragma once

#include <glib.h>

void fixture_enter(void);
void fixture_leave(void);

/* Returns `object`, and destroys it when the test ends. */
void *fixture_own(void *object, GDestroyNotify destroy);

/* Returns a path for the harness's own use, outside the test's folder. */
const char *fixture_private_path(const char *name);

/* Makes malloc fill new memory with this byte in all later commands, with or without ASan. */
void fixture_fill_fresh_memory(int byte);
