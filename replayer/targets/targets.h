/* Where to replay. In the parent, which never loads a driver:
 *
 *     target = cltape_target_parse(text, error);
 *     survey = cltape_survey_take(target, CLTAPE_SURVEY_QUICK, CLTAPE_SURVEY_SECONDS, error);
 *     cltape_survey_choose(survey, pairings, count, error);
 *     worker = cltape_worker_start(body, context, sizeof(struct progress), seconds, error);
 *     outcome = cltape_worker_wait(worker);
 *
 * And in `body`, which runs in the worker:
 *
 *     cltape_target_apply_settings(target);
 *     cltape_pairings_open(worker, pairings, count, &dispatch, error);
 *     for each call:
 *         cltape_worker_allow(worker, seconds);
 *         ... */
#pragma once

#include "replayer/targets/choice.h"
#include "replayer/targets/open.h"
#include "replayer/targets/survey.h"
#include "replayer/targets/target.h"
#include "replayer/targets/worker.h"
