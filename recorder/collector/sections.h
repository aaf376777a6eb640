/* The collector's part in a flight recording; see recorder/capture/flight/flight.h.
 *
 * Each checkpoint ends one *section* and begins the next. A section is a trace that replays alone,
 * since it opens with all that the program had at its checkpoint. The current section is at the
 * output's path, and the one before it beside that, so they are of use even if the machine stops.
 * When the process ends, the two are joined, without the objects that their calls do not use. */
#pragma once

#include "recorder/channel/channel.h"
#include "recorder/record.h"

struct cltape_sections;

/* `path` has the first section, which `*writer` writes. That variable follows the current section
 * from here on. Returns NULL if memory ran out. */
struct cltape_sections *cltape_sections_create(const struct cltape_record_request *request,
                                               const char *path,
                                               struct cltape_trace_writer **writer,
                                               struct cltape_channel *channel);

/* These take what the layer sends, in the place of the writer. */
void cltape_sections_add_chunk(struct cltape_sections *sections, const uint8_t *bytes, size_t size);
void cltape_sections_add_record(struct cltape_sections *sections,
                                const struct cltape_encoded_record *entry);

/* Tells the layer when to take a checkpoint. Call it after each drain; `is_asked` if the layer
 * waits for the answer. Returns false once the recording cannot go on. */
bool cltape_sections_steer(struct cltape_sections *sections, bool is_asked);

/* Call this once the current section is closed. It updates `written` to describe the final trace,
 * and destroys `sections`. Returns false if no trace is left. A `warning` that is not empty goes
 * after the trace's path. */
bool cltape_sections_finish(struct cltape_sections *sections, bool complete,
                            struct cltape_written *written, struct cltape_error *warning);

/* Starts the paused recordings of all processes, later ones too. Any thread may call it. */
void cltape_sections_start_all(void);

/* Whether the files beside an output may be replaced. */
bool cltape_sections_check_output(const char *output, struct cltape_error *error);
