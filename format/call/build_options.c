#include "format/call/build_options.h"

#include "format/base/buffer.h"

#include <string.h>

static const struct {
    const char *prefix;
    enum cltape_option_kind kind;
} known_options[] = {
    {"-D", CLTAPE_OPTION_DEFINE},
    {"-U", CLTAPE_OPTION_UNDEFINE},
    {"-I", CLTAPE_OPTION_FOLDER},
    {"-iquote", CLTAPE_OPTION_OTHER_FOLDER},
    {"-isystem", CLTAPE_OPTION_OTHER_FOLDER},
    {"-idirafter", CLTAPE_OPTION_OTHER_FOLDER},
    {"-include", CLTAPE_OPTION_FORCED_HEADER},
    {"-imacros", CLTAPE_OPTION_FORCED_HEADER},
    {"--include=", CLTAPE_OPTION_FORCED_HEADER},
    {"--include", CLTAPE_OPTION_FORCED_HEADER},
    {"--imacros=", CLTAPE_OPTION_FORCED_HEADER},
    {"--imacros", CLTAPE_OPTION_FORCED_HEADER},
};

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* An apostrophe within a word is more likely part of a name than a quote. */
static bool opens_quote(const struct cltape_option_word *word, const char *at)
{
    bool starts_value =
        at == word->begin || at[-1] == '=' || (at == word->begin + 2 && *word->begin == '-');
    return (*at == '"' || (*at == '\'' && starts_value)) && strchr(at + 1, *at);
}

/* A Windows path may begin with two backslashes, and may end with one before its quote. */
static bool is_escape(const struct cltape_option_word *word, const char *at)
{
    if (*at != '\\' || word->quote == '\'')
        return false;
    if (word->has_windows_paths)
        return word->is_definition && at[1] == '"';
    return at[1] == '"' || at[1] == '\'' || at[1] == '\\' || is_space(at[1]);
}

/* Returns the word's next byte that is neither a quote nor an escape, or NULL at its end. */
static const char *next_byte(struct cltape_option_word *word)
{
    for (; *word->at && (word->quote || !is_space(*word->at)); word->at++) {
        if (*word->at == word->quote) {
            word->quote = '\0';
        } else if (!word->quote && opens_quote(word, word->at)) {
            word->quote = *word->at;
        } else {
            word->at += is_escape(word, word->at);
            return word->at++;
        }
    }
    return NULL;
}

static bool is_at_end(struct cltape_option_word word)
{
    return !next_byte(&word);
}

static const char *end_of(struct cltape_option_word word)
{
    while (next_byte(&word))
        continue;
    return word.at;
}

/* Moves past the prefix if the word goes on with it. */
static bool skip_prefix(struct cltape_option_word *word, const char *prefix)
{
    struct cltape_option_word rest = *word;
    for (const char *byte; *prefix; prefix++)
        if (!(byte = next_byte(&rest)) || *byte != *prefix)
            return false;
    *word = rest;
    return true;
}

static struct cltape_option_word word_at(const char *text, bool has_windows_paths)
{
    while (is_space(*text))
        text++;
    return (struct cltape_option_word){text, text, '\0', has_windows_paths,
                                       strncmp(text, "-D", 2) == 0};
}

/* Moves to the following word, unless there is none. */
static bool move_to_next(struct cltape_option_word *word)
{
    struct cltape_option_word next = word_at(end_of(*word), word->has_windows_paths);
    if (*next.at)
        *word = next;
    return *next.at;
}

/* -Xclang and -mllvm pass the following word on to a later stage of the compiler. */
static void skip_forwarding(struct cltape_option_word *word)
{
    struct cltape_option_word rest = *word;
    if ((skip_prefix(&rest, "-Xclang") || skip_prefix(&rest, "-mllvm")) && is_at_end(rest))
        move_to_next(word);
}

/* Returns the kind of the option that starts at `word`, and moves to its value. */
static enum cltape_option_kind read_name(struct cltape_option_word *word)
{
    for (size_t i = 0; i < CLTAPE_COUNT_OF(known_options); i++) {
        struct cltape_option_word value = *word;
        if (!skip_prefix(&value, known_options[i].prefix))
            continue;
        if (is_at_end(value)) {
            if (!move_to_next(&value))
                break;
            skip_forwarding(&value);
            value.is_definition |= known_options[i].kind == CLTAPE_OPTION_DEFINE;
        }
        *word = value;
        return known_options[i].kind;
    }
    return CLTAPE_OPTION_OTHER;
}

bool cltape_build_option_next(const char **cursor, bool has_windows_paths,
                              struct cltape_build_option *option)
{
    struct cltape_option_word word = word_at(*cursor, has_windows_paths);
    if (!*word.at)
        return false;
    option->begin = word.begin;
    skip_forwarding(&word);
    option->kind = read_name(&word);
    option->value = word;
    option->end = option->value_end = end_of(word);
    while (move_to_next(&word) && !skip_prefix(&word, "-"))
        option->end = end_of(word);
    *cursor = option->end;
    return true;
}

size_t cltape_build_option_value(const struct cltape_build_option *option, char *text,
                                 const char **origins)
{
    struct cltape_option_word word = option->value;
    size_t size = 0;
    for (const char *byte; (byte = next_byte(&word)); size++) {
        text[size] = *byte;
        if (origins)
            origins[size] = byte;
    }
    return size;
}

bool cltape_build_option_is_quoted_folder(const struct cltape_build_option *option)
{
    return option->kind == CLTAPE_OPTION_FOLDER &&
           memchr(option->begin, '"', (size_t)(option->end - option->begin));
}

const char *cltape_build_options_find(const char *options, const char *prefix)
{
    const char *found = NULL;
    for (struct cltape_build_option option;
         options && cltape_build_option_next(&options, false, &option);)
        if (strncmp(option.begin, prefix, strlen(prefix)) == 0)
            found = option.begin;
    return found;
}
