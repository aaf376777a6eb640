/* The records of a trace and their fields. docs/format.md says what each means. */
#pragma once

#include "format/call/layout.h"

enum cltape_record_type {
    CLTAPE_RECORD_SIGNATURE = 1, /* the reader does not pass these on */
    CLTAPE_RECORD_PROCESS,
    CLTAPE_RECORD_ENTER,
    CLTAPE_RECORD_LEAVE,
    CLTAPE_RECORD_PLATFORM,
    CLTAPE_RECORD_DEVICE,
    CLTAPE_RECORD_CONTEXT,
    CLTAPE_RECORD_MEMORY,
    CLTAPE_RECORD_KERNEL,
    CLTAPE_RECORD_LIMITS,
    CLTAPE_RECORD_INCLUDES,
    CLTAPE_RECORD_BUILD,
    CLTAPE_RECORD_BINARY,
    CLTAPE_RECORD_CALLBACK,
    CLTAPE_RECORD_INPUT,
    CLTAPE_RECORD_OUTPUT,
    CLTAPE_RECORD_CONTESTED,
    CLTAPE_RECORD_NOTE,
    CLTAPE_RECORD_END,
    CLTAPE_RECORD_FETCHED,
    CLTAPE_RECORD_RESUME, /* nor these */
    CLTAPE_RECORD_REFERENCE,
    CLTAPE_RECORD_DEEP,
    CLTAPE_RECORD_TYPE_COUNT
};

// clang-format off
enum { CLTAPE_ENTER_FUNCTION, CLTAPE_ENTER_TICKET, CLTAPE_ENTER_FLAGS, CLTAPE_ENTER_ARGS };
enum { CLTAPE_LEAVE_STATUS, CLTAPE_LEAVE_RESULT, CLTAPE_LEAVE_OUTPUTS };
enum { CLTAPE_PROCESS_ID, CLTAPE_PROCESS_ARGUMENTS, CLTAPE_PROCESS_SETTINGS, CLTAPE_PROCESS_SYSTEM,
       CLTAPE_PROCESS_UNIX_TIME, CLTAPE_PROCESS_RECORDER,
       CLTAPE_PROCESS_PORTABLE /* only under --portable */ };
enum { CLTAPE_PLATFORM_ID, CLTAPE_PLATFORM_INFO };
enum { CLTAPE_DEVICE_ID, CLTAPE_DEVICE_INFO, CLTAPE_DEVICE_PLATFORM, CLTAPE_DEVICE_PARENT };
enum { CLTAPE_CONTEXT_ID, CLTAPE_CONTEXT_DEVICES };
enum { CLTAPE_KERNEL_ID, CLTAPE_KERNEL_PROGRAM, CLTAPE_KERNEL_NAME, CLTAPE_KERNEL_PARAMETERS };
enum { CLTAPE_LIMITS_KERNEL, CLTAPE_LIMITS_INFO };
enum { CLTAPE_INCLUDES_TICKET, CLTAPE_INCLUDES_PROGRAM, CLTAPE_INCLUDES_DIRECTORY,
       CLTAPE_INCLUDES_FILES, CLTAPE_INCLUDES_SOURCE_ANCHORS, CLTAPE_INCLUDES_OPTION_ANCHORS,
       CLTAPE_INCLUDES_HEADERS };
enum { CLTAPE_FILE_PATH, CLTAPE_FILE_TEXT, CLTAPE_FILE_ANCHORS, CLTAPE_FILE_SAME_AS };
enum { CLTAPE_HEADER_PROGRAM, CLTAPE_HEADER_ANCHORS };
enum { CLTAPE_BUILD_PROGRAM, CLTAPE_BUILD_DEVICE, CLTAPE_BUILD_STATUS, CLTAPE_BUILD_LOG,
       CLTAPE_BUILD_DIGEST, CLTAPE_BUILD_FACTS };
enum { CLTAPE_BINARY_PROGRAM, CLTAPE_BINARY_INDEX, CLTAPE_BINARY_ORIGIN };
enum { CLTAPE_FETCHED_PROGRAM, CLTAPE_FETCHED_HASH };
enum { CLTAPE_CALLBACK_TICKET, CLTAPE_CALLBACK_OBJECT, CLTAPE_CALLBACK_STATUS,
       CLTAPE_CALLBACK_ERROR_TEXT /* only when a context reports an error */ };
enum { CLTAPE_NOTE_KIND, CLTAPE_NOTE_TEXT, CLTAPE_NOTE_OPTIONS, CLTAPE_NOTE_RULE, CLTAPE_NOTE_EDITS, CLTAPE_NOTE_FALLBACK };
enum { CLTAPE_NOTE_TICKET = CLTAPE_NOTE_TEXT + 1 /* of a SOURCE_CHANGED */ };
enum { CLTAPE_END_HOW, CLTAPE_END_CODE };
enum { CLTAPE_REFERENCE_DEVICE, CLTAPE_REFERENCE_DEVICE_INFO, CLTAPE_REFERENCE_PLATFORM_INFO,
       CLTAPE_REFERENCE_FILL, CLTAPE_REFERENCE_PRINTED };
enum { CLTAPE_RESUME_CALL, CLTAPE_RESUME_START, CLTAPE_RESUME_ENTER };

/* The "content" records, INPUT, OUTPUT, CONTESTED and DEEP, share their first fields. */
enum { CLTAPE_CONTENT_TICKET, CLTAPE_CONTENT_OBJECT, CLTAPE_CONTENT_FLAGS, CLTAPE_CONTENT_LAYOUT,
       CLTAPE_CONTENT_SPANS, CLTAPE_CONTENT_DATA, CLTAPE_CONTENT_BEFORE };
enum { CLTAPE_OUTPUT_UNWRITTEN = CLTAPE_CONTENT_DATA + 1 };
enum { CLTAPE_DEEP_MASK = CLTAPE_CONTENT_DATA + 1, CLTAPE_DEEP_SKETCH, CLTAPE_DEEP_FAULT };
// clang-format on

enum cltape_content_flag {
    CLTAPE_CONTENT_MAPPED = 1,       /* the bytes are in the mapping that the ticket's call made */
    CLTAPE_CONTENT_CLOBBERS = 2,     /* a write that is not known to be complete reads them too */
    CLTAPE_CONTENT_FOREIGN = 4,      /* a foreign object's whole contents, at no host address */
    CLTAPE_CONTENT_HASHED = 8,       /* an OUTPUT's data is a hash of each chunk of its bytes */
    CLTAPE_CONTENT_UNCONFIRMED = 16, /* with SETTLES: the program may have written them instead */
    CLTAPE_CONTENT_SETTLES = 32,     /* they came in a wait, and replace those taken at a poll */
    CLTAPE_CONTENT_UNREAD = 64, /* with FOREIGN: the last contents of any object, from a blessing */
    CLTAPE_CONTENT_BEFORE_LAUNCH = 128, /* a DEEP record has what the launch was given */
    CLTAPE_CONTENT_NAMED = 256,         /* a DEEP record's kernel was named with --deep=KERNELS */
};

enum {
    CLTAPE_OUTPUT_HASH_SIZE = 8 /* the low half of cltape_hash */
};

enum cltape_note_kind {
    CLTAPE_NOTE_GAP,   /* something could not be captured: replay is not faithful past this point */
    CLTAPE_NOTE_TIED,  /* a program came from a binary whose source the trace does not hold */
    CLTAPE_NOTE_DOUBT, /* something may be missing; it matters only if replay then differs */
    CLTAPE_NOTE_CHANGE,         /* the trace was recorded or blessed with options, or with a rule */
    CLTAPE_NOTE_SOURCE_CHANGED, /* before a non-blocking write was known to be complete; a doubt */
    CLTAPE_NOTE_CUT, /* the user asked for only a part of the run; this ends its opening */
};

enum cltape_ending {
    CLTAPE_ENDED_UNKNOWN,
    CLTAPE_ENDED_EXIT,
    CLTAPE_ENDED_SIGNAL,
    CLTAPE_ENDED_TERMINATED, /* on Windows, by TerminateProcess, an exception or Ctrl-C */
};

/* Part of a layout, in packed offsets. */
struct cltape_span {
    uint64_t offset, size;
};

struct cltape_record {
    enum cltape_record_type type;
    uint64_t thread;
    uint64_t time_ns;           /* since the trace began */
    struct cltape_value fields; /* a list */

    /* For ENTER and LEAVE, the call; it lives until the record after its LEAVE. For other records,
     * the call that their thread is in, or NULL. */
    const struct cltape_call *call;
};

/* A record whose fields are still encoded, as it travels from the layer to the writer. */
struct cltape_encoded_record {
    enum cltape_record_type type;
    uint64_t thread, time_ns;
    struct cltape_cursor fields;
};

/* Returns a field by name: CLTAPE_FIELD(record, KERNEL_NAME). One that is absent is a NULL value.
 */
#define CLTAPE_FIELD(record, name) cltape_value_item(&(record)->fields, CLTAPE_##name)

static inline bool cltape_record_has_content(enum cltape_record_type type)
{
    return (type >= CLTAPE_RECORD_INPUT && type <= CLTAPE_RECORD_CONTESTED) ||
           type == CLTAPE_RECORD_DEEP;
}

/* Returns the number of bytes in a content record's spans. */
static inline uint64_t cltape_content_size(const struct cltape_record *record)
{
    const struct cltape_value *spans = CLTAPE_FIELD(record, CONTENT_SPANS);
    uint64_t size = 0;
    for (size_t i = 1; i < cltape_value_length(spans); i += 2)
        size += spans->items[i].number;
    return size;
}

/* Marks an anchor that is a backslash between the parts of a path, and not a path's beginning. */
#define CLTAPE_ANCHOR_BACKSLASH (UINT64_C(1) << 40)
