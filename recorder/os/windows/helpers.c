#include "recorder/os/os.h"

#include <windows.h>

struct shared_work {
    void (*work)(void *);
    void *argument;
};

static void CALLBACK help(PTP_CALLBACK_INSTANCE instance, void *data, PTP_WORK item)
{
    (void)instance, (void)item;
    const struct shared_work *shared = data;
    shared->work(shared->argument);
}

/* No thread starts while the caller is in a DllMain. So the helpers are the pool's, and those that
 * have not begun are cancelled, not waited for. */
void cltape_os_work_together(void (*work)(void *), void *argument, unsigned helpers)
{
    struct shared_work shared = {work, argument};
    PTP_WORK item = helpers ? CreateThreadpoolWork(help, &shared, NULL) : NULL;
    for (unsigned i = 0; item && i < helpers; i++)
        SubmitThreadpoolWork(item);
    work(argument);
    if (!item)
        return;
    WaitForThreadpoolWorkCallbacks(item, TRUE);
    CloseThreadpoolWork(item);
}
