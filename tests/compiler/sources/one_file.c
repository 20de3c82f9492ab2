// As one file, so that a build without LTO can see into the callees too.
#include "callees.c"
#include "removable.c"
