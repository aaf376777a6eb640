#include "cli/system.h"

#include "format/base/windows/wide.h"
#include "live/variables.h"
#include "recorder/os/os.h"

#include <fcntl.h>
#include <io.h>

const struct cltape_command *const cltape_commands[] = {&cltape_record_command, &cltape_run_command,
                                                        &cltape_info_command,
                                                        &cltape_verify_command, NULL};

const char cltape_system_command_advice[] =
    "on Windows there are record, run, info and verify, and the others need Linux";

/* `argv` is in the code page, which lacks most letters. */
char **cltape_system_start(char **argv)
{
    (void)argv;
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    struct cltape_buffer line = {0};
    cltape_os_command_line(&line);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (size_t at = 0; at < line.size; at += strlen((char *)line.data + at) + 1)
        g_strv_builder_add(words, (char *)line.data + at);
    cltape_buffer_release(&line);
    return g_strv_builder_end(words);
}

/* No command replays here. */
bool cltape_system_restrict_environment(G_GNUC_UNUSED char **words,
                                        G_GNUC_UNUSED struct cltape_error *error)
{
    return true;
}

/* Setting the console's code page would change what the recorded program prints. */
void cltape_system_write(FILE *stream, const char *text)
{
    HANDLE handle = (HANDLE)_get_osfhandle(_fileno(stream));
    DWORD mode, written;
    wchar_t *wide = GetConsoleMode(handle, &mode) ? cltape_widen(text) : NULL;
    if (wide) {
        fflush(stream);
        WriteConsoleW(handle, wide, (DWORD)wcslen(wide), &written, NULL);
    } else {
        fputs(text, stream);
    }
    free(wide);
}

/* These commands have neither colour nor progress. */
int cltape_system_columns(FILE *stream)
{
    (void)stream;
    return 0;
}

const char *cltape_system_why_unrecorded(const char *program,
                                         const struct cltape_record_result *result)
{
    (void)program;
    if (!result->found_loader)
        return "this system has no OpenCL.dll. Install your graphics card's driver";
    return "either it did not use OpenCL (check its settings), or it was already running and only "
           "woke "
           "that copy (close it first), or a service or a 32-bit launcher started the real "
           "program, or a security "
           "program kept cltape out. Try recording the program without its launcher";
}

/* Targets come with the replayer. */
bool cltape_system_target_profile(const char *target, struct cltape_portable_profile *profile,
                                  struct cltape_error *error)
{
    (void)profile;
    return CLTAPE_FAIL(error,
                       "--portable=%s needs Linux, where cltape can open a target; give --portable "
                       "alone, for what common drivers all have",
                       target);
}

/* The layer itself looks for such a device among the loader's. */
bool cltape_system_name_fallback(const char *target, G_GNUC_UNUSED struct cltape_error *error)
{
    return g_setenv(CLTAPE_FALLBACK_VARIABLE, target, true);
}

/* Matching them to a trace comes with the replayer. */
json_t *cltape_system_recorded_quirks(const struct cltape_summary *summary, GPtrArray *lines,
                                      struct cltape_error *error)
{
    (void)summary, (void)lines, (void)error;
    return json_array();
}
