#include "analysis/faults/hunt.h"

struct cltape_venue *cltape_venue_open(const char *target, bool has_own_cache,
                                       struct cltape_error *error)
{
    if (target && !*target) {
        cltape_error_set(
            error,
            "a target is empty, as from a variable that is not set; name a driver or a device");
        return NULL;
    }
    g_autoptr(cltape_venue) venue = g_new0(struct cltape_venue, 1);
    venue->target = cltape_target_parse(target, error);
    if (!venue->target || (has_own_cache && !cltape_target_isolate_cache(venue->target, error)))
        return NULL;
    venue->survey =
        cltape_survey_take(venue->target, CLTAPE_SURVEY_QUICK, CLTAPE_SURVEY_SECONDS, error);
    return venue->survey ? g_steal_pointer(&venue) : NULL;
}

void cltape_venue_close(struct cltape_venue *venue)
{
    g_clear_pointer(&venue->survey, cltape_survey_destroy);
    cltape_target_destroy(venue->target);
    g_free(venue);
}

void cltape_hunt_tell(const struct cltape_hunt *hunt, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (hunt->show_progress)
        hunt->show_progress(text);
}

struct cltape_booking cltape_hunt_book(struct cltape_hunt *hunt, const struct cltape_venue *venue)
{
    hunt->replays++;
    return (struct cltape_booking){hunt->outline, venue->survey, &hunt->options};
}

struct cltape_observation *cltape_hunt_observe(struct cltape_hunt *hunt,
                                               const struct cltape_venue *venue,
                                               struct cltape_observer observer)
{
    return cltape_observe(cltape_hunt_book(hunt, venue), &observer, &hunt->error);
}

struct cltape_replay *cltape_hunt_replay(struct cltape_hunt *hunt, const struct cltape_venue *venue)
{
    struct cltape_booking booking = cltape_hunt_book(hunt, venue);
    return cltape_replay_run(booking.outline, booking.survey, booking.options, &hunt->error);
}

struct cltape_lockstep *cltape_hunt_in_step(struct cltape_hunt *hunt, struct cltape_pair pair,
                                            struct cltape_lockstep_plan plan)
{
    plan.ignored = hunt->ignored;
    struct cltape_booking leader = cltape_hunt_book(hunt, pair.venues[CLTAPE_GOOD]);
    return cltape_lockstep_run(leader, cltape_hunt_book(hunt, pair.venues[CLTAPE_BAD]), plan,
                               &hunt->error);
}
