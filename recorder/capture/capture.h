/* Records OpenCL calls. The layer and the stand-in pass every call here.
 *
 * Each subfolder uses only those before it:
 *   core/     the state of threads, handles and the current call, and how records are sent
 *   memory/   when to read the program's memory, and which of it
 *   objects/  what is recorded about devices, mem objects, programs and kernels
 *   deep/     what launches did to memory, for `record --deep`
 *   flight/   checkpoints and pauses, for `record --last` and its kin
 * The files in this folder take a call through all of them. */
#pragma once

#include "format/api/api.h"

/* Records a call, makes it by calling `target`, and returns its result. */
uint64_t cltape_capture_call(const struct cltape_function *function, cltape_entry_point target,
                             const union cltape_dispatch *driver, uint64_t *words);

/* Notes in the trace that the program does something that is not recorded. Returns false, and notes
 * nothing, if the thread is inside another OpenCL call. */
bool cltape_capture_note_gap(const char *subject, const char *predicate);

/* The rest is for the quirks layer, which lies between the program and the recorder. */

/* Whether this thread is in a call of the recorder's own, or in one that it has recorded. */
bool cltape_capture_is_busy(void);

/* While a thread hides its calls, they count as the recorder's own. */
void cltape_capture_hide_calls(bool hides);

/* Sends a NOTE of a change, with the fields that docs/format.md gives. All but `text` may be NULL.
 */
void cltape_capture_note_change(const char *text, const char *rule, const char *edits,
                                cl_device_id fallback, const union cltape_dispatch *driver);
