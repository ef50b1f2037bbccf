#include "check.h"

int main(int argc, char **argv) { return check_run(argc > 1 ? argv[1] : NULL); }
