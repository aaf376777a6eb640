/* What all commands share: their description, the exit statuses, and printing. Each command is a
 * file in commands/, which only reads its arguments, calls a library and prints the result. */
#pragma once

#include "common/text.h"

#include <glib.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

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
    int operand_count;
    bool takes_more_operands;
    bool options_come_first;     /* every word after the first operand is an operand too */
    const GOptionEntry *options; /* never NULL */

    /* Returns the exit status. `operands` ends with NULL. */
    int (*run)(char **operands);
};

extern const struct cltape_command cltape_record_command, cltape_run_command, cltape_replay_command,
    cltape_info_command, cltape_dump_command, cltape_errors_command, cltape_query_command,
    cltape_index_command, cltape_devices_command, cltape_repack_command, cltape_verify_command,
    cltape_diff_command, cltape_bisect_command, cltape_minimize_command, cltape_extract_command,
    cltape_export_command, cltape_suite_command, cltape_merge_command, cltape_bless_command,
    cltape_report_command, cltape_doctor_command, cltape_check_command, cltape_triage_command;

/* The commands that this system has, in the order in which the help lists them, up to a NULL. */
extern const struct cltape_command *const cltape_commands[];

/* help.c makes these from that table. */
void cltape_usage_print(FILE *stream);
void cltape_man_page_print(void);

/* These return NULL if no name is similar. An option is given with its dashes, and returned
 * without. */
const char *cltape_nearest_command(const char *typed);
const char *cltape_nearest_option(const struct cltape_command *command, const char *typed);

extern gboolean cltape_wants_json;

// clang-format off
#define CLTAPE_JSON_OPTION {"json", 0, 0, G_OPTION_ARG_NONE, &cltape_wants_json, "Print one JSON document", NULL}
// clang-format on

/* Prints a line on standard error, after "cltape: ". Control characters in it are escaped. */
void cltape_say(const char *format, ...) CLTAPE_PRINTF(1, 2);

/* Prints the error and returns CLTAPE_EXIT_BAD_INPUT. */
int cltape_refuse(const struct cltape_error *error);

/* Works like cltape_say, and gives CLTAPE_EXIT_BAD_INPUT. */
#define CLTAPE_REFUSE(...) (cltape_say(__VA_ARGS__), CLTAPE_EXIT_BAD_INPUT)

/* Works like printf, but escapes control characters other than newline and tab. */
void cltape_print(const char *format, ...) CLTAPE_PRINTF(1, 2);

enum cltape_tone {
    CLTAPE_TONE_BAD = 1, /* these are a terminal's numbers for red, green and yellow */
    CLTAPE_TONE_GOOD,
    CLTAPE_TONE_ODD,
};

/* Prints a word, in colour if standard output is a terminal and NO_COLOR is not set. */
void cltape_print_in(enum cltape_tone tone, const char *word);

/* Shows a line of progress on standard error. On a terminal, whatever is printed next replaces it.
 * A file or a pipe gets only some of these lines, and none in the first seconds. */
void cltape_show_progress(const char *text);

/* Returns a text such as "12.3 kB". Free it. */
char *cltape_size_text(uint64_t bytes);

/* Prints a document on standard output, and releases it. */
void cltape_print_json(json_t *document);

/* Takes over a member that the next such document is to have as well. */
void cltape_json_add_to_report(const char *key, json_t *value);

/* Makes a JSON string from bytes in any encoding, or null from NULL. */
json_t *cltape_json_text(const char *text);

json_t *cltape_json_text_or_null(const char *text); /* null for "" too */
json_t *cltape_json_count(uint64_t count);
json_t *cltape_json_texts(const GPtrArray *texts);

struct cltape_json_member {
    const char *key;
    json_t *value; /* the object takes it over */
};

json_t *cltape_json_object(const struct cltape_json_member *members, size_t count);
