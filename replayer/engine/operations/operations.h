/* The hooks that the tables of playback.c name. Each is in the file that its name begins with,
 * which explains it; those for events are in queues.c. */
#pragma once

#include "replayer/engine/core/invocation.h"

typedef void cltape_call_hook(struct cltape_engine *engine, struct cltape_invocation *invocation);
cltape_call_hook cltape_allocations_created, cltape_allocations_free, cltape_allocations_freed;
cltape_call_hook cltape_builds_run;
cltape_call_hook cltape_command_buffers_translate, cltape_command_buffers_created,
    cltape_command_buffers_bind;
cltape_call_hook cltape_contexts_create, cltape_contexts_create_sub_devices;
cltape_call_hook cltape_effects_accepted, cltape_effects_command_buffer_run;
cltape_call_hook cltape_events_created, cltape_events_set, cltape_events_count_semaphores;
cltape_call_hook cltape_foreign_create, cltape_foreign_created, cltape_foreign_enqueue_marker;
cltape_call_hook cltape_kernels_created, cltape_kernels_set_argument, cltape_kernels_exec_info_set,
    cltape_kernels_launch, cltape_kernels_launched;
cltape_call_hook cltape_mems_created;
cltape_call_hook cltape_programs_create;
cltape_call_hook cltape_queries_enumerate, cltape_queries_ask, cltape_queries_compare;
cltape_call_hook cltape_queues_created, cltape_queues_set_property, cltape_queues_finish,
    cltape_queues_finished, cltape_queues_events_waited, cltape_queues_enqueued,
    cltape_queues_await;
cltape_call_hook cltape_references_retained, cltape_references_release;
cltape_call_hook cltape_transfers_run_read, cltape_transfers_accepted, cltape_transfers_mapped,
    cltape_transfers_unmap, cltape_transfers_unmapped;

typedef void cltape_record_hook(struct cltape_engine *engine, const struct cltape_record *record);
cltape_record_hook cltape_builds_expect, cltape_contexts_describe, cltape_includes_keep,
    cltape_kernels_describe, cltape_programs_note_origin;

/* Makes the releases that were deferred until the current record. */
void cltape_references_release_due(struct cltape_engine *engine);
