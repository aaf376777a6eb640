#include "recorder/capture/process.h"

#include "format/call/settings.h"
#include "recorder/capture/emit.h"
#include "recorder/os/os.h"

#include <string.h>
#include <time.h>

static void append_text(struct cltape_buffer *values, const char *text)
{
    struct cltape_value value = cltape_text(text);
    cltape_buffer_append(values, &value, sizeof value);
}

static struct cltape_value list_in(const struct cltape_buffer *values)
{
    return cltape_list_of(CLTAPE_ITEMS(values, struct cltape_value),
                          CLTAPE_ITEM_COUNT(values, struct cltape_value));
}

void cltape_process_describe(void)
{
    struct cltape_buffer command_line = {0}, arguments = {0}, settings = {0};
    cltape_os_command_line(&command_line);
    size_t size = command_line.size;
    cltape_buffer_append(&command_line, "", 1);
    const char *text = (const char *)command_line.data;
    for (size_t at = 0; at < size && !command_line.failed; at += strlen(text + at) + 1)
        append_text(&arguments, text + at);
    for (char *const *variable = cltape_os_environment(); *variable; variable++)
        if (cltape_is_driver_setting(*variable))
            append_text(&settings, *variable);
    char system[256];
    cltape_os_system_name(system, sizeof system);

    CLTAPE_EMIT(PROCESS, cltape_number(cltape_os_process_id()), list_in(&arguments),
                list_in(&settings), cltape_text(system), cltape_number((uint64_t)time(NULL)),
                cltape_text(CLTAPE_VERSION));
    cltape_buffer_release(&command_line);
    cltape_buffer_release(&arguments);
    cltape_buffer_release(&settings);
}
