#include "replayer/observers/lockstep_socket.h"

#include <errno.h>
#include <sys/socket.h>

static bool exchange(struct cltape_engine *engine, int line, uint8_t *bytes, size_t size,
                     bool sends)
{
    cltape_worker_allow(engine->playback->worker, 0);
    while (size) {
        ssize_t moved = sends ? send(line, bytes, size, MSG_NOSIGNAL) : recv(line, bytes, size, 0);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return cltape_engine_refuse(engine, CLTAPE_PEER_ENDED);
        bytes += moved;
        size -= (size_t)moved;
    }
    cltape_engine_restart_clock(engine, engine->site, engine->plan->prescan->duration_ns);
    return true;
}

bool cltape_lockstep_send(struct cltape_engine *engine, int line, const void *bytes, size_t size)
{
    return exchange(engine, line, (uint8_t *)bytes, size, true);
}

bool cltape_lockstep_receive(struct cltape_engine *engine, int line, void *bytes, size_t size)
{
    return exchange(engine, line, bytes, size, false);
}
