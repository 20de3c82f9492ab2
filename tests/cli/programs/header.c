#include <teamstack.h>
