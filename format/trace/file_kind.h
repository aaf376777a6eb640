/* The kinds of files that cltape writes. An output replaces only a file of its own kind. */
#pragma once

#include "format/base/error.h"

enum cltape_file_kind {
    CLTAPE_FILE_OTHER, /* including expectations files, which have no mark */
    CLTAPE_FILE_EMPTY, /* or absent */
    CLTAPE_FILE_TRACE,
    CLTAPE_FILE_INDEX,
    CLTAPE_FILE_RESULTS,
    CLTAPE_FILE_DATABASE, /* of another program */
    CLTAPE_FILE_PAGE,
    CLTAPE_FILE_JUNIT,
    CLTAPE_FILE_TIMELINE,
};

/* SQLite's application_id: "CLTP" and "CLTR". */
enum {
    CLTAPE_INDEX_APPLICATION = 0x434c5450,
    CLTAPE_RESULTS_APPLICATION = 0x434c5452,
};

/* Tells an ordinary file's kind by its first bytes, never by its name. */
enum cltape_file_kind cltape_file_kind_of(const char *path);

/* Whether an output of this kind may replace the ordinary file at `path`. If not, sets the
 * error. */
bool cltape_file_kind_may_replace(enum cltape_file_kind kind, const char *path,
                                  struct cltape_error *error);
