#include "targets/language.h"

static const char *const EXTENSIONS[] = {".trace", ".traceg", NULL};

const Language TRACE_LANGUAGE = {.name = "trace", .extensions = EXTENSIONS};
