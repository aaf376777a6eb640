/* CommandLineToArgvW would bring the shell's libraries into the program, and cannot say where a
 * word was. */
#include "recorder/os/windows/command_line.h"

/* Backslashes are special only before a quote: each pair gives one, and an odd one escapes it. */
static const char *take_backslashes(const char *line, struct cltape_buffer *words)
{
    size_t count = strspn(line, "\\");
    bool has_quote = line[count] == '"';
    cltape_buffer_append(words, line, has_quote ? count / 2 : count);
    if (has_quote && count % 2)
        cltape_buffer_append(words, &line[count++], 1);
    return line + count;
}

const char *cltape_command_line_take(const char *line, bool is_program, struct cltape_buffer *words)
{
    for (bool is_quoted = false; *line && (is_quoted || !strchr(" \t", *line));) {
        if (*line == '\\' && !is_program) {
            line = take_backslashes(line, words);
        } else if (*line != '"') {
            cltape_buffer_append(words, line++, 1);
        } else if (is_quoted && line[1] == '"' && !is_program) {
            cltape_buffer_append(words, line, 1);
            line += 2;
        } else {
            is_quoted = !is_quoted;
            line++;
        }
    }
    cltape_buffer_append(words, "", 1);
    return line + strspn(line, " \t");
}
