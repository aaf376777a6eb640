#include "replayer/adapt/chain.h"

#include "replayer/adapt/routes.h"

void cltape_chain_add(struct cltape_chain *chain, struct cltape_request *link, cltape_step step)
{
    struct cltape_request *original = chain->original;
    if (original->status != CL_SUCCESS)
        return;
    cl_event event = NULL;
    CLTAPE_WORD(link, command_queue) = (uintptr_t)chain->queue;
    CLTAPE_WORD(link, num_events_in_wait_list) =
        chain->tail ? 1 : CLTAPE_WORD(original, num_events_in_wait_list);
    CLTAPE_WORD(link, event_wait_list) =
        chain->tail ? (uintptr_t)&chain->tail : CLTAPE_WORD(original, event_wait_list);
    CLTAPE_WORD(link, event) = (uintptr_t)&event;
    if (CLTAPE_HAS(link->function, blocking))
        CLTAPE_WORD(link, blocking) = CL_FALSE;
    step(link);
    original->status = link->status;
    if (chain->tail)
        original->engine->cl->clReleaseEvent(chain->tail);
    chain->tail = link->status == CL_SUCCESS ? event : NULL;
}

void cltape_chain_end(struct cltape_chain *chain)
{
    struct cltape_request *original = chain->original;
    const cl_icd_dispatch *cl = original->engine->cl;
    original->makes_imitation = true;
    if (!chain->tail) {
        struct cltape_request marker =
            cltape_request_as(original, CLTAPE_ID_clEnqueueMarkerWithWaitList);
        cltape_chain_add(chain, &marker, cltape_route_follow);
    }
    if (!chain->tail)
        return;
    if (CLTAPE_WORD_OR_0(original, blocking))
        original->status = cl->clWaitForEvents(1, &chain->tail);
    cl_event *wanted = CLTAPE_POINTER(original, event);
    if (wanted)
        *wanted = chain->tail;
    else
        cl->clReleaseEvent(chain->tail);
}
