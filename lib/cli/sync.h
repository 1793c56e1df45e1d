// The `sync` command on .sps.
#ifndef SPS_CLI_SYNC_H
#define SPS_CLI_SYNC_H

#include "targets/language.h"
#include "text/document.h"

// Writes the document, with the sync that its pipes need, as the job's output.
sps_status sync_document(Job *job, sps_document *document);

#endif
