/* What the commands share: exit statuses, argument parsing and printing. */
#pragma once

#include "format/base/error.h"

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

enum cltape_exit {
    CLTAPE_EXIT_OK = 0,
    CLTAPE_EXIT_DIFFERENT = 1,
    CLTAPE_EXIT_BAD_INPUT = 2,
    CLTAPE_EXIT_UNSUPPORTED = 125,
    CLTAPE_EXIT_BY_SIGNAL = 128, /* and its number */
};

struct cltape_command {
    const char *name;
    const char *operands; /* as the usage line shows them: "TRACE SQL" */
    const char *summary;
    const char *examples;
    int least_operands, most_operands;
    bool options_come_first; /* all from the first operand on is an operand */
    const GOptionEntry *options;

    /* `operands` ends with NULL. Gives the exit status. */
    int (*run)(char **operands);
};

extern const struct cltape_command cltape_record_command, cltape_replay_command,
    cltape_info_command, cltape_dump_command, cltape_errors_command, cltape_query_command,
    cltape_index_command, cltape_devices_command, cltape_repack_command, cltape_verify_command,
    cltape_diff_command, cltape_bisect_command, cltape_minimize_command, cltape_extract_command,
    cltape_export_command, cltape_suite_command, cltape_merge_command, cltape_bless_command,
    cltape_report_command, cltape_doctor_command;

/* In the order in which they are listed, up to a NULL. */
extern const struct cltape_command *const cltape_commands[];

/* A line on standard error, after "cltape: ". Control characters in it are made harmless. */
void cltape_say(const char *format, ...) CLTAPE_PRINTF(1, 2);

/* Says the error and gives CLTAPE_EXIT_BAD_INPUT. */
int cltape_refuse(const struct cltape_error *error);

/* Like printf, with control characters other than newline and tab made harmless. */
void cltape_print(const char *format, ...) CLTAPE_PRINTF(1, 2);

enum cltape_tone {
    CLTAPE_TONE_BAD = 1, /* these are a terminal's numbers for red, green and yellow */
    CLTAPE_TONE_GOOD,
    CLTAPE_TONE_ODD,
};

/* In colour if standard output is a terminal, unless NO_COLOR is set. */
void cltape_print_in(enum cltape_tone tone, const char *word);

/* One line on standard error. On a terminal, whatever is printed next takes its place. A file or a
 * pipe gets only some of them, and none in the first seconds. */
void cltape_show_progress(const char *text);

/* Quoted, if a shell would need that. Free it. */
char *cltape_shell_word(const char *text);

/* A path within the prefix that this cltape is installed in. Free it. */
char *cltape_installed_path(const char *path);

/* For "%" PRIu64 " kernel%s". */
#define COUNTED(count) (count), (count) == 1 ? "" : "s"

/* "12.3 kB". Free it. */
char *cltape_size_text(uint64_t bytes);

/* Prints a document on standard output, and releases it. */
void cltape_print_json(json_t *document);

/* A JSON string from bytes in any encoding; null for NULL. */
json_t *cltape_json_text(const char *text);

json_t *cltape_json_text_or_null(const char *text); /* null for "" too */
json_t *cltape_json_count(uint64_t count);
json_t *cltape_json_texts(const GPtrArray *texts);
