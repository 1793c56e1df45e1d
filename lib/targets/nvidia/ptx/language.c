#include "targets/language.h"

static const char *const EXTENSIONS[] = {".ptx", NULL};

const Language PTX_LANGUAGE = {.name = "ptx", .extensions = EXTENSIONS};
