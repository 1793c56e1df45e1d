#include "text/sync.h"

sps_status sync_document(Job *job, sps_document *document) {
  text_add_span(&job->output, document->source.text);
  return sps_check(document->program);
}
