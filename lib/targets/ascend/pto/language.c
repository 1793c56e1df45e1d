#include "targets/language.h"

static const char *const EXTENSIONS[] = {".pto", NULL};

const Language PTO_LANGUAGE = {.name = "pto", .extensions = EXTENSIONS};
