#include "view/view.h"

sps_status view(Job *job, const Language *language, Picture picture) {
  return refuse(job->context, &BAD_ARGUMENT, NOWHERE, "no picture %d of %s", picture,
                language->name);
}
