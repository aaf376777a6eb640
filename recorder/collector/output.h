/* The files that traces go to. None is touched before there is something to put in it. */
#pragma once

#include "recorder/record.h"

#include <stdio.h>

/* Call this before the program starts. It checks that the output can be written, and is neither a
 * file of another kind nor one that the program is given. */
bool cltape_output_prepare(const struct cltape_record_request *request, struct cltape_error *error);

/* Opens `output` for the first trace, and a new numbered file for any other. The first trace gets a
 * numbered file too if somebody else has written to `output` since it was prepared. `*path` names
 * the file even if it could not be opened; free it. */
FILE *cltape_output_open(const char *output, bool is_first, char **path);

/* output.c asks the rest of the operating system, in each system's trace_files.c. */

/* Call this first, before the program starts. It notes the state of the output, and returns an
 * errno if that cannot be written. */
int cltape_trace_file_prepare(const char *path);

/* These take the prepared path. A stream is a device, a pipe or an inherited descriptor. */
bool cltape_trace_file_is_stream(const char *path);
bool cltape_trace_file_is_device(const char *path);
bool cltape_trace_file_is_named(const char *path, const char *name);
bool cltape_trace_file_is_inherited(const char *path); /* as a standard input or output */

/* Empties the prepared file and makes it private, since it will hold the user's data. Sets errno,
 * to EBUSY if somebody else is writing the file or has done so since it was prepared. */
FILE *cltape_trace_file_open(const char *path);

/* Makes a private file at any other path. Sets errno, to EEXIST if the name is taken. */
FILE *cltape_trace_file_create(const char *path);

bool cltape_trace_file_exists(const char *path);

/* Returns the path at which a file can be replaced without breaking a link to it. Free it. */
char *cltape_trace_file_resolve(const char *path);

/* These work on a file that is open too. The first replaces `to`, and returns an errno or 0. */
int cltape_trace_file_rename(const char *from, const char *to);
void cltape_trace_file_remove(const char *path);

/* Puts the folder's entry for a new file on the disk. */
void cltape_trace_file_sync_name(const char *path);
