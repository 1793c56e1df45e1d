// Pictures of a schedule.
#ifndef SPS_VIEW_VIEW_H
#define SPS_VIEW_VIEW_H

#include "targets/language.h"

typedef enum Picture { PICTURE_PAGE, PICTURE_TRACE, PICTURE_DOT } Picture;

// Draws the job's input into its output. A fault in the input is drawn, and is no failure.
sps_status view(Job *job, const Language *language, Picture picture);

#endif
