#include "cli/languages.h"

static const char *const EXTENSIONS[] = {".sps", NULL};

const Language SPS_LANGUAGE = {.name = "sps", .extensions = EXTENSIONS};
