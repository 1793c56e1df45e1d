#include "text/extension.h"

const Extension PIPES_EXTENSION = {0};
